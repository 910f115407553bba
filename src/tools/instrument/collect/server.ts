// The collection server. docs/instrument.md describes its two routes.
import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { codeOf, HarnessError, messageOf, UsageError } from "../../../base/errors.js";
import { formatSize } from "../../../base/size.js";
import { Damage, MOST_BYTES } from "../../../triage/explain/feedback/schema.js";
import type { ReportStore } from "../report-store.js";
import { type Answer, Intake } from "./intake.js";

const ROUTE = /^\/v1\/(build|report)s\/([\w-]{1,64})$/;
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[?::1\]?)$/i;
const [MOST_CONNECTIONS, MOST_BYTES_AT_ONCE] = [4096, 256e6];
const [REQUEST_MS, CLOSING_MS] = [30_000, 2000];

export interface CollectorAddress {
  readonly host?: string;
  readonly port: number;
  readonly token?: string;
}

export interface Collector {
  /** As `host:port`. */
  readonly address: string;
  /** The uploads that are under way get their answers first. */
  close(): Promise<void>;
}

const refusal = (status: number, error: string): Answer => ({ status, body: { error } });
const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

function refuseStranger({ headers }: IncomingMessage, token: string | undefined): Answer | undefined {
  if (token !== undefined)
    return timingSafeEqual(digestOf(headers.authorization ?? ""), digestOf(`Bearer ${token}`))
      ? undefined
      : refusal(401, "the token is wrong or missing");
  // A page in a browser can reach loopback under a name of its own.
  return LOOPBACK.test(headers.host?.replace(/:\d+$/, "") ?? "")
    ? undefined
    : refusal(403, "without a token, this server answers only to localhost");
}

export function checkAddress({ host, token }: CollectorAddress): void {
  if (host !== undefined && !LOOPBACK.test(host) && token === undefined)
    throw new UsageError(`--host ${host} lets other machines in, so it needs --token.`);
}

export async function collect(
  store: ReportStore,
  where: CollectorAddress,
  warn: (text: string) => void,
): Promise<Collector> {
  checkAddress(where);
  const intake = new Intake(store);
  let [bytesAtOnce, lastTrouble] = [0, ""];
  const answer = async (request: IncomingMessage): Promise<Answer> => {
    const stranger = refuseStranger(request, where.token);
    if (stranger) return stranger;
    const [, what, id] = ROUTE.exec(request.url ?? "") ?? [];
    if ((what !== "build" && what !== "report") || !id)
      return refusal(404, "the routes are PUT /v1/reports/ID and PUT /v1/builds/ID");
    if (request.method !== "PUT") return refusal(405, "use PUT");
    const length = Number(request.headers["content-length"]);
    if (Number.isNaN(length)) return refusal(411, "give a Content-Length");
    if (length > MOST_BYTES[what])
      return refusal(413, `a ${what} can be up to ${formatSize(MOST_BYTES[what])}`);
    if (bytesAtOnce + length > MOST_BYTES_AT_ONCE) return refusal(503, "too many uploads at once");
    bytesAtOnce += length;
    try {
      return await intake[what](id, await buffer(request));
    } catch (error) {
      if (error instanceof Damage) return refusal(400, `bad ${what}: ${error.message}`);
      const trouble = `cannot store a ${what}: ${codeOf(error) ?? messageOf(error)}`;
      if (request.complete && trouble !== lastTrouble) warn(trouble);
      if (request.complete) lastTrouble = trouble;
      return refusal(500, `the ${what} could not be stored`);
    } finally {
      bytesAtOnce -= length;
    }
  };
  const serve = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { status, body } = await answer(request);
    // Node drops what is left of a body that was refused, until the request's time is up.
    response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
    if (!server.listening) server.closeIdleConnections();
  };
  const limits = {
    requestTimeout: REQUEST_MS,
    headersTimeout: REQUEST_MS,
    connectionsCheckingInterval: 1000,
  };
  const server = createServer(limits, serve);
  server.maxConnections = MOST_CONNECTIONS;
  const host = where.host?.replace(/^\[(.*)\]$/, "$1") ?? "127.0.0.1";
  const addressAt = (port: number): string => `${host.includes(":") ? `[${host}]` : host}:${port}`;
  await store.tidy();
  await once(server.listen({ host, port: where.port, backlog: MOST_CONNECTIONS }), "listening").catch(
    (error) => {
      const cause = codeOf(error) === "EADDRINUSE" ? "the port is already in use" : messageOf(error);
      throw new HarnessError(`cannot listen on ${addressAt(where.port)}: ${cause}`);
    },
  );
  server.on("error", (error) => warn(messageOf(error)));
  return {
    address: addressAt((server.address() as AddressInfo).port),
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), CLOSING_MS);
      await once(server.close(), "close");
      clearTimeout(timer);
    },
  };
}
