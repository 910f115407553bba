// Sends one report to a collection server.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { codeOf, messageOf } from "../../../base/errors.js";
import type { ReportBundle } from "../instrument.js";

const MOST_ANSWER_CHARS = 4e6;

export interface Server {
  readonly url: URL;
  readonly token?: string;
}

/** The server will never take this report, so there is no use in keeping it. */
export class Refused extends Error {}

interface Answer {
  readonly status: number;
  readonly error?: unknown;
  readonly missing?: unknown;
}

async function put({ url, token }: Server, path: string, body: string, signal: AbortSignal): Promise<Answer> {
  // Not `fetch`, which takes longer to load than a short program takes to run.
  const { request } = await (url.protocol === "https:" ? import("node:https") : import("node:http"));
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const target = new URL(`${url.pathname.replace(/\/+$/, "")}/v1/${path}`, url);
  const sending = request(target, { method: "PUT", headers, signal }).on("error", () => {});
  const [response] = (await once(sending.end(body), "response")) as [IncomingMessage];
  let text = "";
  for await (const piece of response.setEncoding("utf8")) {
    text += piece;
    if (text.length > MOST_ANSWER_CHARS) break;
  }
  const status = response.statusCode ?? 0;
  try {
    return { ...JSON.parse(text), status };
  } catch {
    // Something else is at that address, and its "OK" means nothing.
    throw new Error(`its answer, with status ${status}, is not a collection server's`);
  }
}

function check({ status, error }: Answer): void {
  if (status === 200 || status === 201) return;
  const why = `it answered ${status}: ${String(error).slice(0, 300)}`;
  throw status === 400 || status === 413 ? new Refused(why) : new Error(why);
}

/** Resolves once the server has the report on disk. Sending it again does no harm. */
export async function upload(
  server: Server,
  { id, report, builds }: ReportBundle,
  signal: AbortSignal,
): Promise<void> {
  const send = (): Promise<Answer> => put(server, `reports/${id}`, JSON.stringify(report), signal);
  try {
    const first = await send();
    if (!Array.isArray(first.missing)) return check(first);
    const missing = new Set(first.missing);
    for (const [build, json] of Object.entries(builds))
      if (missing.has(build)) check(await put(server, `builds/${build}`, json, signal));
    check(await send());
  } catch (error) {
    if (error instanceof Refused) throw error;
    throw new Error(signal.aborted ? "it did not answer in time" : (codeOf(error) ?? messageOf(error)));
  }
}
