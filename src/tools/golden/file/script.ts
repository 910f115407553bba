// A session's clients and steps, from what was written.

import type { Path, Problem } from "../../../base/schema/source.js";
import { suggest } from "../../../base/spelling.js";
import { type Session, type SessionStep, usesClient } from "../model.js";
import { LINE_ENDS, type WrittenSession, type WrittenSuite } from "./schema.js";
import type { WrittenStep } from "./step-schema.js";

function stepOf({ send, until, ...step }: WrittenStep, client: string, lineEnd: string): SessionStep {
  const bytesOf = (text: string): Buffer => Buffer.from(client ? text.replaceAll("{client}", client) : text);
  // A block of several lines is sent as so many lines. YAML ends it with a newline of its own.
  const linesOf = (text: string): string =>
    lineEnd === "" ? text : text.replace(/\r?\n$/, "").replace(/\r?\n/g, lineEnd) + lineEnd;
  return {
    ...step,
    client,
    send: typeof send === "string" ? bytesOf(linesOf(send)) : send,
    until: typeof until === "string" ? { kind: "sentinel", bytes: bytesOf(until), exact: false } : until,
  };
}

export function preambleProblems(preamble: readonly WrittenStep[] | undefined, path: Path): Problem[] {
  const problems = (preamble ?? []).flatMap((step, at) =>
    (["client", "connect", "close"] as const).flatMap((key) =>
      step[key] ? { path: [...path, at, key], message: "has no meaning in a preamble." } : [],
    ),
  );
  const last = preamble?.at(-1);
  if (!last || last.until || last.drain) return problems;
  return [
    ...problems,
    { path, message: "must end with until or drain, so that it is known where the banner ends." },
  ];
}

function stepProblems(steps: readonly WrittenStep[], names: readonly string[]): Problem[] {
  const states = new Map<string, "open" | "closed">();
  return steps.flatMap((step, at): Problem | [] => {
    const problem = (key: string, message: string): Problem => ({ path: ["steps", at, key], message });
    if (!usesClient(step)) return [];
    const { client = names.length === 1 ? names[0] : undefined } = step;
    if (client === undefined)
      return problem("client", `is required, as there are several. ${suggest("", names)}`);
    if (!names.includes(client))
      return problem(
        "client",
        `is "${client}", which is not among the session's clients. ${suggest(client, names.filter(Boolean))}`,
      );
    const state = states.get(client);
    states.set(client, step.close ? "closed" : "open");
    if (step.connect)
      return state === "open" ? problem("connect", "comes when the client is connected already.") : [];
    return state === "closed"
      ? { path: ["steps", at], message: "comes after the client has closed. Give it connect: true." }
      : [];
  });
}

/** The problems' paths start at the session. */
export function scriptOf(
  session: WrittenSession,
  suite: WrittenSuite,
): Pick<Session, "clients" | "steps"> & { readonly problems: Problem[] } {
  const lineEnd = LINE_ENDS[session.lineEnd ?? suite.lineEnd ?? "crlf"];
  // The file's preamble is for named clients, so that a one-shot session can test the banner itself.
  const preamble = session.preamble ?? (session.clients && suite.preamble) ?? [];
  const written = session.clients ?? [{ name: "", preamble }];
  const names = written.map(({ name }) => name);
  const steps = session.steps.map((step) =>
    stepOf(step, step.client ?? (names.length === 1 ? names.join() : ""), lineEnd),
  );
  return {
    clients: written.map(({ name, preamble: own = preamble }) => ({
      name,
      isLate: steps.find((step) => step.client === name && usesClient(step))?.connect ?? false,
      preamble: own.map((step) => stepOf(step, name, lineEnd)),
    })),
    steps,
    problems: [
      ...preambleProblems(session.preamble, ["preamble"]),
      ...(session.clients ?? []).flatMap(({ name, preamble: own }, at) => [
        ...preambleProblems(own, ["clients", at, "preamble"]),
        ...(names.indexOf(name) < at ? [{ path: ["clients", at], message: `is "${name}" again.` }] : []),
      ]),
      ...stepProblems(session.steps, names),
    ],
  };
}
