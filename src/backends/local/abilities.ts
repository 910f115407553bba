// What this machine allows the `local` backend.
import { existsSync, readdirSync } from "node:fs";
import { messageOf } from "../../base/errors.js";
import type { Backend, FaultKind } from "../backend.js";
import { divertCommands, HOOK_ETH0, wireSetup } from "../linux/wire/plumbing.js";
import { IN_NEW_NAMESPACES } from "./namespaces.js";
import { runTool } from "./tools.js";

const WIRE_KINDS: readonly FaultKind[] = ["one-way", "loss", "delay", "bandwidth"];

export function findClockLibrary(): string | undefined {
  if (process.platform !== "linux") return undefined;
  const ofArchitectures = existsSync("/usr/lib")
    ? readdirSync("/usr/lib").filter((name) => name.includes("-linux-"))
    : [];
  return [...ofArchitectures.map((name) => `/usr/lib/${name}`), "/usr/lib", "/usr/lib64", "/usr/local/lib"]
    .flatMap((folder) =>
      ["libfaketimeMT.so.1", "libfaketime.so.1"].map((file) => `${folder}/faketime/${file}`),
    )
    .find((path) => existsSync(path));
}

function whyNot(command: readonly string[]): Promise<string | undefined> {
  return runTool(command).then(() => undefined, messageOf);
}

function whyNoWire(): Promise<string | undefined> {
  const trial = `ip link add name eth0 type veth peer name w && ${wireSetup("10.77.0.1")} && ${HOOK_ETH0} && ${divertCommands([], 1)}`;
  return whyNot([...IN_NEW_NAMESPACES, "sh", "-c", trial]);
}

export async function whyNoDevLog(noNamespaces: string | undefined): Promise<string | undefined> {
  if (noNamespaces) return "nodes have no namespaces of their own";
  return (await whyNot(["perl", "-MSocket", "-e", "1"])) && "perl, which receives it, is not installed";
}

export async function localLacks(noNamespaces: string | undefined): Promise<Backend["lacks"]> {
  const lacks: Partial<Record<FaultKind, string>> = {};
  const lack = (kinds: readonly FaultKind[], reason: string | undefined | false): void => {
    for (const kind of reason ? kinds : []) lacks[kind] ??= reason || undefined;
  };
  const [noWire, noLimits, noSs] = await Promise.all([
    noNamespaces ? undefined : whyNoWire(),
    whyNot(["prlimit", "--version"]),
    whyNot(["ss", "--version"]),
  ]);
  const shared = `nodes share loopback, as network namespaces are not available (${noNamespaces})`;
  lack(["partition", ...WIRE_KINDS, "reset", "full-disk"], noNamespaces && shared);
  lack(["signal", "memory", "clock"], process.platform !== "linux" && "only Linux shows a node's processes");
  lack(WIRE_KINDS, noWire && `VXLAN or tc is not available (${noWire.split("\n")[0]})`);
  lack(["reset"], noSs);
  lack(["memory"], noLimits);
  lack(["clock"], !findClockLibrary() && "libfaketime is not installed");
  return lacks;
}
