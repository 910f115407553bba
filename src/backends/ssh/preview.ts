// What a run would do to its hosts, in the very scripts that it would send.
import type { Capability, Lacks, Launch } from "../backend.js";
import type { PreviewStep } from "../backend-type.js";
import { type Change, type Claim, HERE } from "./claim.js";
import { firewallChange, ownAddresses } from "./faults/firewall.js";
import { cpuChange, limitMemory } from "./faults/limits.js";
import { sshPortsOf } from "./faults/network.js";
import { deviceOf, shapingChange } from "./faults/shaping.js";
import { foldersChange } from "./folders.js";
import type { Setting } from "./life-script.js";
import { enter, pauseScript, resumeScript, sweepScript, terminateScript } from "./life-script.js";
import { FOLLOW_JOURNAL, logSourceOf, rsyslogChange } from "./logs/log-sources.js";
import type { SshSite } from "./site.js";
import type { Surveyed } from "./survey.js";
import { UNPACK_HERE } from "./transfer.js";
import { configureUnits, takeUnits, unitEnvironment } from "./unit.js";

export interface Preview {
  readonly site: SshSite;
  readonly hosts: readonly Surveyed[];
  readonly lacks: Lacks;
  readonly claim: Claim;
  readonly syslogPort: number;
}

function stepsOf(what: string, { script, undo }: Change): PreviewStep[] {
  return [
    [what, script],
    ["undone by", undo],
  ];
}

export function setUpSteps({ site, lacks }: Preview, setting: Setting, diskBytes?: number): PreviewStep[] {
  const { host, claim, units } = setting;
  const source = logSourceOf(host);
  const ofUnits: PreviewStep[] = [
    ["note how its units were found, and stop them", takeUnits(units)],
    ["configure them until the end of the run", configureUnits(units, claim, { cpuShare: 1 })],
  ];
  return [
    ...stepsOf("make its folders", foldersChange(setting, lacks.ownDisk ? undefined : diskBytes)),
    ...(site.needsHere ? [[`copy the description's folder to ${HERE}`, UNPACK_HERE] as const] : []),
    ...(units.length > 0 ? ofUnits : []),
    ...(source === "journal" ? [["read the journal", FOLLOW_JOURNAL] as const] : []),
    ...(source === "rsyslog" ? stepsOf("forward syslog", rsyslogChange("PORT")) : []),
  ];
}

export function launchStep(setting: Setting, { command, env }: Launch): PreviewStep {
  const hasUnits = setting.units.length > 0;
  return hasUnits
    ? ["start, as root", `${unitEnvironment(env)}\n${command}`]
    : ["start, as the login user", `${enter(setting, env)}\n${command}`];
}

/** An example of each fault that the hosts allow, on one node and against one peer. */
export function faultSteps({ hosts, lacks, syslogPort }: Preview, setting: Setting): PreviewStep[] {
  const { host, claim, units } = setting;
  const peer = hosts.find((other) => other !== host) ?? host;
  const [from, sshPorts, device] = [ownAddresses(peer, hosts), sshPortsOf(hosts), deviceOf(host)];
  const filter = (cut: string[], lossy: string[]): Change =>
    firewallChange({ sshPorts, syslogPort, cut, lossy: [{ from: lossy, share: 0.1 }] });
  const shape = (what: string, link: { delayMs?: number; bytesPerSecond?: number }): PreviewStep[] =>
    device ? stepsOf(what, shapingChange(device, sshPorts, [{ to: peer.ip, ...link }])) : [];
  const slow: PreviewStep[] =
    units.length > 0
      ? [["slow, to 10%", configureUnits(units, claim, { cpuShare: 0.1 })]]
      : stepsOf("slow, to 10%", cpuChange(host, claim, 0.1));
  const crash: PreviewStep = host.powerCycle
    ? ["crash, run on this machine", host.powerCycle]
    : ["crash, once it is cut off", sweepScript(setting)];
  const examples: Partial<Record<Capability, PreviewStep[]>> = {
    cuts: stepsOf(`partition, from ${peer.label}`, filter(from, [])),
    loss: [["loss, of 10%", filter([], from).script]],
    delay: shape("delay, of 50ms", { delayMs: 50 }),
    bandwidth: shape("bandwidth, of 100kB a second", { bytesPerSecond: 100_000 }),
    cpuLimit: slow,
    memoryLimit: [["memory, to 16MB more", limitMemory(claim, 16e6)]],
  };
  return [
    ["stop", terminateScript("GROUP")],
    ["kill", sweepScript(setting)],
    crash,
    ...stepsOf("pause", { name: "", script: pauseScript(setting), undo: resumeScript(setting) }),
    ...Object.entries(examples).flatMap(([capability, steps]) => (capability in lacks ? [] : steps)),
  ];
}
