// Golden sessions as an audit of a run: each node must answer as the recording says.

import { resolve } from "node:path";
import type { LimitFunction } from "p-limit";
import pLimit from "p-limit";
import { messageOf, UsageError } from "../../base/errors.js";
import type { ExplainedAnswer, GoldenAuditOptions } from "../../system/model.js";
import type { AuditFunction, Node } from "../../system/node-api.js";
import { chooseSessions, loadSuite } from "./file/load.js";
import { judgeCandidate, judgeReference } from "./judge.js";
import { readRecording } from "./recording.js";
import { Conversation } from "./talk/conversation.js";
import { isRefusal, Misbehaviour, type Peer } from "./talk/peer.js";

function peerOf(node: Node, port: string | undefined): Peer {
  return {
    dial: () =>
      node.dial(port === undefined ? node.port : node.ports[port]).catch((error: unknown) => {
        throw isRefusal(error) ? new Misbehaviour(`took no connection (${messageOf(error)})`) : error;
      }),
  };
}

/** Reads the file and its recording now, so that what is wrong with them shows before any node boots. */
export function goldenAudit({ file, sessions: only, port }: GoldenAuditOptions, here: string): AuditFunction {
  const suite = loadSuite(resolve(here, file.replace(/^\{here\}\//, "")));
  const recorded = readRecording(suite, chooseSessions(suite, only));
  for (const [session, take] of recorded) {
    const why = session.hasOwnBoot
      ? "it has args, a config or exits of its own, and an audit boots nothing"
      : judgeReference(session, take)?.message;
    if (why) throw new UsageError(`the session "${session.name}" cannot be an audit: ${why}.`);
  }
  const ask = async (node: Node): Promise<true | ExplainedAnswer> => {
    for (const [session, expected] of recorded) {
      const take = await new Conversation(session, peerOf(node, port), { expected }).hold();
      const { verdict, message, details } = judgeCandidate(session, expected, take, { who: node.name });
      if (verdict !== "pass")
        return { status: 1, stdout: "", stderr: `in "${session.name}", ${message}`, details };
    }
    return true;
  };
  // An `always` audit can be asked twice at once, and two sessions on one node might see each other.
  const turns = new Map<string, LimitFunction>();
  return ({ node }) => {
    const own = turns.get(node.name) ?? pLimit(1);
    turns.set(node.name, own);
    return own(() => ask(node));
  };
}
