import { existsSync } from "node:fs";
import { suggest } from "../spelling.js";
import type { System } from "./model.js";
import { templatesOf } from "./model.js";
import type { Scope } from "./placeholders.js";
import { placeholderProblems } from "./placeholders.js";
import type { Path, Problem } from "./source.js";
import type { Description } from "./system-schema.js";

const SIGNAL_SCOPES: Readonly<Record<string, Scope>> = { ready: "launch", peerUp: "peer", peerLost: "peer" };

function allTemplates({
  start,
  env,
  logFiles,
  lists,
  facts,
  signals,
  probes,
}: Description): [Path, string | undefined, Scope][] {
  type Row = [Path, string | undefined, Scope];
  return [
    [["start"], start, "launch"],
    ...Object.entries(env).map(([key, value]): Row => [["env", key], value, "launch"]),
    ...Object.entries(lists).map(([key, list]): Row => [["lists", key, "each"], list.each, "list"]),
    ...Object.entries(facts).map(
      ([key, fact]): Row => [["facts", key, "run"], "run" in fact ? fact.run : undefined, "launch"],
    ),
    ...logFiles.map((path, at): Row => [["logFiles", at], path, "path"]),
    ...Object.entries(signals).flatMap(([key, signal]) =>
      (signal ? templatesOf(signal) : []).map(
        (template): Row => [["signals", key], template, SIGNAL_SCOPES[key] ?? "running"],
      ),
    ),
    ...Object.entries(probes).map(([key, probe]): Row => [["probes", key], probe, "running"]),
  ];
}

/** What is wrong between the keys of a description, each of which is right on its own. */
export function descriptionProblems(description: Description): Problem[] {
  const problems: Problem[] = allTemplates(description).flatMap(([path, template, scope]) =>
    placeholderProblems(template ?? "", scope, description).map((message) => ({ path, message })),
  );
  const owners = new Map<string, string>();
  for (const section of ["lists", "settings", "facts"] as const) {
    for (const name of Object.keys(description[section])) {
      if (owners.has(name))
        problems.push({ path: [section, name], message: `is also in ${owners.get(name)}.` });
      owners.set(name, section);
    }
  }
  if (description.signals.busy && !description.signals.settled) {
    problems.push({ path: ["signals", "busy"], message: "needs signals.settled, the line that ends it." });
  }
  return problems;
}

/** What is wrong with a description once the command line has had its say and the bank is known. */
export function systemProblems(system: System): Problem[] {
  const problems: Problem[] = [];
  const { quorum, members, backend, roles } = system;
  if (typeof quorum === "number" && quorum > members.length) {
    problems.push({ path: ["quorum"], message: `is ${quorum}, but there are only ${members.length} nodes.` });
  }
  for (const { image } of backend === "docker" ? roles : []) {
    if (image === undefined) {
      const message =
        "is required on the docker backend: add image: NAME, or image: { dockerfile: ./Dockerfile }.";
      problems.push({ path: ["image"], message });
    } else if (typeof image !== "string") {
      for (const key of (["dockerfile", "context"] as const)
        .filter((part) => !existsSync(image[part]))
        .slice(0, 1)) {
        problems.push({ path: ["image", key], message: `does not exist: ${image[key]}` });
      }
    }
  }
  for (const [at, path] of backend === "local" && members.length > 1
    ? roles.flatMap(({ logFiles }) => [...logFiles.entries()])
    : []) {
    if (/^(\/|\{here\})/.test(path) && !/\{(node|index)\}/.test(path)) {
      problems.push({
        path: ["logFiles", at],
        message: "is one file for all local nodes. Put {dir} or {node} in it.",
      });
    }
  }
  const unknown = (
    path: Path,
    noun: string,
    names: readonly string[] = [],
    known: readonly { name: string }[],
  ): void => {
    const choices = known.map(({ name }) => name);
    for (const name of names.filter((written) => !choices.includes(written))) {
      problems.push({ path, message: `names "${name}", which is not a ${noun}. ${suggest(name, choices)}` });
    }
  };
  for (const [at, { test }] of system.ignore.entries())
    unknown(["ignore", at, "test"], "test", test, system.tests);
  for (const key of ["ohDarn", "ignore", "chatter"] as const) {
    for (const [at, { nodes }] of system[key].entries()) unknown([key, at, "nodes"], "node", nodes, members);
  }
  return problems;
}
