import { ownPorts } from "../backends/linux/own-ports.js";
import { SshBackend } from "../backends/ssh/backend.js";
import { HOME, newClaim, nodeFolders, SCRIPT } from "../backends/ssh/claim.js";
import { undoCommand } from "../backends/ssh/host.js";
import { hostScript } from "../backends/ssh/host-script.js";
import { drawSyslogPort } from "../backends/ssh/logs/log-port.js";
import type { Preview, PreviewStep } from "../backends/ssh/preview.js";
import { faultSteps, launchStep, setUpSteps } from "../backends/ssh/preview.js";
import type { Surveyed } from "../backends/ssh/survey.js";
import { UsageError } from "../base/errors.js";
import type { Lookup } from "../base/template.js";
import { fillCommand, fillText } from "../base/template.js";
import { parseOptions } from "../run/plan/options.js";
import { planRun } from "../run/plan/plan.js";
import type { System } from "../system/model.js";
import { questionFor, roleOf } from "../system/model.js";
import type { PlacedMember } from "../system/placeholders.js";
import { Placeholders, UnknownFact } from "../system/placeholders.js";
import { loadSystemOf } from "./loading.js";

function section(title: string, steps: readonly PreviewStep[]): string[] {
  const indented = (script: string): string[] => script.split("\n").map((line) => `    ${line}`);
  return ["", title, ...steps.flatMap(([what, script]) => [`  ${what}:`, ...indented(script.trim())])];
}

function privilegeOf({ can }: Surveyed): string {
  return can.has("sudo") ? "with sudo" : can.has("root") ? "as root" : "without root";
}

/** A fact, and a peer, are known only in a cluster that runs. They are shown as placeholders. */
function leniently(lookup: Lookup): Lookup {
  return (name) => {
    try {
      return lookup(name);
    } catch (error) {
      if (error instanceof UnknownFact) return `{${name}}`;
      throw error;
    }
  };
}

/** The description's own commands, as they would run in a node. */
function ownSteps(system: System, node: PlacedMember, lookup: Lookup): PreviewStep[] {
  const { commands, probes, evidence } = roleOf(system, node);
  const named = (kind: string, all: object): unknown[][] =>
    Object.entries(all).map(([name, command]) => [`${kind} ${name}`, command]);
  return [
    ...Object.entries({ ...commands, setup: node.index === 1 && system.setup }),
    ...named("probe", probes),
    ...Object.entries(system.facts).map(([name, fact]) => [`fact ${name}`, "run" in fact && fact.run]),
    ...system.audits.map((audit) => [`audit ${audit.name}`, audit.run && questionFor(system, audit, node)]),
    ...named("evidence", evidence.commands),
  ].flatMap(([what, command]) =>
    typeof command === "string" ? [[`${what}`, fillCommand(command, lookup)]] : [],
  );
}

function describeHosts(system: System, preview: Preview): string[] {
  const { hosts, claim, syslogPort } = preview;
  const portCount = Math.max(1, system.ports.length);
  const nodes = system.members.map((member, at) => {
    const { dir, here } = nodeFolders(member.name);
    const ports = ownPorts({ ...member, portCount, here });
    return { ...member, machine: { ip: hosts[at]?.ip ?? "", ports, dir, here } };
  });
  const placeholders = new Placeholders(system, { nodes, syslogAddress: `127.0.0.1:${syslogPort}` });
  return hosts.flatMap((host, at) => {
    const [node, title] = [nodes[at], `${host.label} (${host.ip}, ${privilegeOf(host)})`];
    const undo: PreviewStep = ["to restore it by hand", undoCommand(host)];
    if (!node) return section(`${title} is spare`, [undo]);
    const { start, env, units, diskBytes } = roleOf(system, node);
    const [setting, lookup] = [{ node: node.name, host, claim, units }, leniently(placeholders.for(node))];
    const filled = Object.entries(env).map(([key, value]) => [key, fillText(value, lookup)]);
    return [
      ...section(`${title} is ${node.name}`, [
        ...setUpSteps(preview, setting, diskBytes),
        launchStep(setting, { command: fillCommand(start, lookup), env: Object.fromEntries(filled) }),
        ...ownSteps(system, node, lookup),
        undo,
      ]),
      ...(at === 0
        ? section(`faults on ${host.label}, and alike on the others`, faultSteps(preview, setting))
        : []),
    ];
  });
}

/** The lines that say what a run with these options would do to its hosts. It only looks at them. */
export async function dryRun(given: unknown): Promise<string[]> {
  const options = parseOptions(given);
  if (options.resume !== undefined) throw new UsageError("--dry-run and --resume cannot be used together.");
  const system = await loadSystemOf(options);
  if (!system.ssh) throw new UsageError("--dry-run is for the ssh backend. See what applies with: list");
  const { site, surveyed: hosts, lacks } = await SshBackend.probe(system.ssh);
  const { tests, inapplicable } = planRun(system, lacks, options);
  const preview = { site, hosts, lacks, claim: newClaim(), syslogPort: drawSyslogPort() };
  return [
    `A dry run: the hosts were looked at, and nothing was changed. A run would hold each by making ${HOME}.`,
    ...describeHosts(system, preview),
    ...section("on every host", [[SCRIPT, hostScript(preview.claim)]]),
    "",
    `tests: ${tests.map(({ name }) => name).join(", ") || "none"}`,
    ...inapplicable.map(({ name, reason }) => `not ${name}: ${reason}`),
  ];
}
