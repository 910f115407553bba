import type { Deployment, DryRun, PreviewStep } from "../backend-type.js";
import { ownPorts } from "../linux/own-ports.js";
import { SshBackend } from "./backend.js";
import { HOME, newClaim, nodeFolders, SCRIPT } from "./claim.js";
import { undoCommand } from "./host.js";
import { hostScript } from "./host-script.js";
import { drawSyslogPort } from "./logs/log-port.js";
import { faultSteps, launchStep, setUpSteps } from "./preview.js";
import type { SshSite } from "./site.js";
import type { Surveyed } from "./survey.js";

function section(title: string, steps: readonly PreviewStep[]): string[] {
  const indented = (script: string): string[] => script.split("\n").map((line) => `    ${line}`);
  return ["", title, ...steps.flatMap(([what, script]) => [`  ${what}:`, ...indented(script.trim())])];
}

function privilegeOf({ can }: Surveyed): string {
  return can.has("sudo") ? "with sudo" : can.has("root") ? "as root" : "without root";
}

/** It only looks at the hosts. */
export async function dryRunOn(site: SshSite, { members, roles, ports }: Deployment): Promise<DryRun> {
  const { surveyed: hosts, lacks } = await SshBackend.probe(site);
  const preview = { site, hosts, lacks, claim: newClaim(), syslogPort: drawSyslogPort() };
  const { claim } = preview;
  const describeHost = (
    host: Surveyed,
    at: number,
    commands: Parameters<DryRun["describe"]>[0],
  ): string[] => {
    const [node, own, title] = [
      members[at],
      commands[at],
      `${host.label} (${host.ip}, ${privilegeOf(host)})`,
    ];
    const undo: PreviewStep = ["to restore it by hand", undoCommand(host)];
    if (!node || !own) return section(`${title} is spare`, [undo]);
    const { units = [], diskBytes } = roles.find(({ name }) => name === node.role) ?? {};
    const setting = { node: node.name, host, claim, units };
    const steps = [
      ...setUpSteps(preview, setting, diskBytes),
      launchStep(setting, own.launch),
      ...own.others,
      undo,
    ];
    return [
      ...section(`${title} is ${node.name}`, steps),
      ...(at === 0
        ? section(`faults on ${host.label}, and alike on the others`, faultSteps(preview, setting))
        : []),
    ];
  };
  return {
    lacks,
    syslogAddress: `127.0.0.1:${preview.syslogPort}`,
    placements: members.map((member, at) => {
      const { dir, here } = nodeFolders(member.name);
      return {
        ip: hosts[at]?.ip ?? "",
        ports: ownPorts({ ...member, portCount: Math.max(1, ports.length), here }),
        dir,
        here,
      };
    }),
    describe: (commands) => [
      `A dry run: the hosts were looked at, and nothing was changed. A run would hold each by making ${HOME}.`,
      ...hosts.flatMap((host, at) => describeHost(host, at, commands)),
      ...section("on every host", [[SCRIPT, hostScript(claim)]]),
    ],
  };
}
