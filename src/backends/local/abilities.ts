// What this machine allows the `local` backend.

import { messageOf } from "../../base/errors.js";
import type { Capability, Lacks } from "../backend.js";
import { TRACER_TRIAL } from "../linux/clock/tracer.js";

import { DISK_TRIAL } from "../linux/disk/requirements.js";
import { divertCommands, HOOK_ETH0, tapOfDepartures } from "../linux/wire/plumbing.js";
import { IN_NEW_NAMESPACES } from "./namespaces.js";
import { runTool } from "./tools.js";

const OF_THE_WIRE: readonly Capability[] = ["loss", "delay", "bandwidth"];

function whyNot(command: readonly string[]): Promise<string | undefined> {
  return runTool(command).then(() => undefined, messageOf);
}

function whyNoWire(): Promise<string | undefined> {
  const tap = tapOfDepartures("10.77.0.1");
  const trial = `ip link add name eth0 type veth peer name w && ${tap.setup.join(" && ")} && ${HOOK_ETH0} && ${divertCommands(tap.filters({ to: ["10.77.1.1"], from: [] }), 1)}`;
  return whyNot([...IN_NEW_NAMESPACES, "sh", "-c", trial]);
}

export async function whyNoDevLog(noNamespaces: string | undefined): Promise<string | undefined> {
  if (noNamespaces) return "nodes have no namespaces of their own";
  return (await whyNot(["perl", "-MSocket", "-e", "1"])) && "perl, which receives it, is not installed";
}

export async function localLacks(noNamespaces: string | undefined): Promise<Lacks> {
  const lacks: Partial<Record<Capability, string>> = {};
  const lack = (capabilities: readonly Capability[], reason: string | undefined | false): void => {
    for (const one of reason ? capabilities : []) lacks[one] ??= reason || undefined;
  };
  const [noDisks, noWire, noLimits, noSs, noClock] = await Promise.all([
    noNamespaces ? undefined : whyNot([...IN_NEW_NAMESPACES, "sh", "-c", DISK_TRIAL]),
    noNamespaces ? undefined : whyNoWire(),
    whyNot(["prlimit", "--version"]),
    whyNot(["ss", "--version"]),
    whyNot(["sh", "-c", TRACER_TRIAL]),
  ]);
  const shared = `nodes share loopback, as network namespaces are not available (${noNamespaces})`;
  lack(["cuts", ...OF_THE_WIRE, "resets", "ownDisk", "diskFaults"], noNamespaces && shared);
  lack(["diskFaults"], noDisks);
  lack(
    ["processes", "memoryLimit", "clockShifts"],
    process.platform !== "linux" && "only Linux shows a node's processes",
  );
  lack(OF_THE_WIRE, noWire && `VXLAN or tc is not available (${noWire.split("\n")[0]})`);
  lack(["resets"], noSs);
  lack(["memoryLimit"], noLimits);
  lack(["clockShifts"], noClock);
  return lacks;
}
