// The three ways to ask a node what its log does not tell.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { HarnessError, messageOf } from "../../base/errors.js";
import { fillCommand, fillPattern, fillText, type Lookup } from "../../base/template.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Node } from "../../cluster/node.js";
import { BoundedRegex } from "../../log/regex/bounded.js";
import type { SignalProbe } from "../../system/model.js";
import { UnknownFact } from "../../system/placeholders.js";
import { type Answer, answerOf, requireRunnable } from "../audit/answers.js";

const MAX_BODY_CHARS = 1024 * 1024;
const LOOPBACK = ["localhost", "127.0.0.1"];

/** A probe that could never say yes. That is the description's fault, not the system's. */
export class BadProbe extends HarnessError {}

interface Asking {
  readonly cluster: Cluster;
  readonly node: Node;
  readonly lookup: Lookup;
  readonly timeoutMs: number;
}

async function knock({ node, lookup, timeoutMs }: Asking, question: string): Promise<Answer> {
  const port = fillText(question, lookup);
  if (!/^\d+$/.test(port)) throw new BadProbe(`the port ${question} of a probe is "${port}", and no number`);
  (await node.dial(Number(port), timeoutMs)).on("error", () => {}).destroy();
  return answerOf(node.name, true);
}

/** As the node itself would connect, so a cut counts. */
function connect(
  { cluster, node, timeoutMs }: Asking,
  { hostname, port: written, href }: URL,
): Promise<Duplex> {
  const port = Number(written || 80);
  if (LOOPBACK.includes(hostname)) return node.machine.dialInside(port, timeoutMs);
  const target = cluster.at(hostname, hostname);
  if (!target) throw new BadProbe(`a probe cannot ask ${href}: ${hostname} is not a node's name or address`);
  return target.dial(port, timeoutMs, target === node ? undefined : node.name);
}

async function request(asking: Asking, question: string): Promise<Answer> {
  const address = fillText(question, asking.lookup);
  if (!URL.canParse(address)) throw new BadProbe(`a probe cannot ask ${address}, which is not a URL`);
  const url = new URL(address);
  const socket = await connect(asking, url);
  try {
    const options = {
      createConnection: () => socket,
      signal: AbortSignal.timeout(Math.ceil(asking.timeoutMs)),
    };
    const sent = get(url, { ...options, headers: { host: url.host } }).on("error", () => {});
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    let output = "";
    const rest = createHash("sha256");
    for await (const piece of response.setEncoding("utf8") as AsyncIterable<string>) {
      const room = MAX_BODY_CHARS - output.length;
      output += piece.slice(0, room);
      rest.update(piece.slice(room), "utf16le");
    }
    // Two long bodies must still differ if their ends do.
    if (output.length === MAX_BODY_CHARS) output += `... ${rest.digest("hex")}`;
    const { statusCode = 0 } = response;
    return {
      node: asking.node.name,
      reply: statusCode < 300 ? "yes" : "no",
      output: output.trim(),
      remark: statusCode < 300 ? undefined : `HTTP ${statusCode}`,
    };
  } finally {
    socket.on("error", () => {}).destroy();
  }
}

async function run({ node, lookup, timeoutMs }: Asking, question: string): Promise<Answer> {
  const command = fillCommand(question, lookup);
  const result = await node.exec(command, timeoutMs);
  requireRunnable(node, command, result, BadProbe);
  return answerOf(node.name, result);
}

/** A yes stands only if its output matches the probe's pattern, whose first group is then the output. */
export function matched(answer: Answer, { answer: wanted }: SignalProbe, lookup: Lookup): Answer {
  const regex = wanted && new RegExp(fillPattern(wanted.template, lookup), wanted.flags);
  if (answer.reply !== "yes" || !regex) return answer;
  const bounded = BoundedRegex.of(regex);
  if (bounded.test(answer.output))
    return { ...answer, output: bounded.capture(answer.output) ?? answer.output };
  return { ...answer, reply: "no", remark: "the pattern does not match" };
}

/** A node that cannot be asked gives an unclear answer. */
export async function askProbe(probe: SignalProbe, asking: Asking): Promise<Answer> {
  try {
    return matched(
      await { port: knock, http: request, run }[probe.way](asking, probe.question),
      probe,
      asking.lookup,
    );
  } catch (error) {
    if (error instanceof BadProbe || error instanceof UnknownFact) throw error;
    return { node: asking.node.name, reply: "unclear", output: "", remark: messageOf(error) };
  }
}
