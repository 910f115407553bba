// A node's clock is shifted by libfaketime, inside its own processes. The machine's clock is never touched.
import { quote } from "../shell-words.js";
import type { Machine } from "./backend.js";
import type { Node } from "./node.js";
import { mustExec, programsOf } from "./processes.js";

function offsetFile({ spare }: Machine): string {
  return quote(`${spare}/clock`);
}

export async function setClock(machine: Machine, offsetMs: number): Promise<void> {
  const file = offsetFile(machine);
  const offset = `${offsetMs < 0 ? "-" : "+"}${Math.abs(offsetMs) / 1000}`;
  await machine.tend("set the clock", `echo ${offset} >${file}.new && mv ${file}.new ${file}`);
}

/** Shell lines that put what follows on the shifted clock, unless the node cannot load the library. */
export async function clockPrelude(machine: Machine): Promise<string> {
  const library = quote(`${machine.spare}/libfaketime.so`);
  const file = offsetFile(machine);
  // Up to 0.9.10 its clock_nanosleep fails on the monotonic clock, and with it Python's sleep. The copy hides it.
  const hide = String.raw`LC_ALL=C sed '0,/\x00clock_nanosleep\x00/s//\x00Clock_nanosleep\x00/'`;
  const copy = `${hide} ${await machine.clockLibrary()} >${library}`;
  await machine.tend(
    "set the clock",
    `{ test -e ${file} || echo +0 >${file}; } && { test -e ${library} || ${copy}; }`,
  );
  const settings = "FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_DISABLE_SHM=1 NO_FAKE_STAT=1";
  return `export FAKETIME_TIMESTAMP_FILE=${file} ${settings} FAKETIME_FORCE_MONOTONIC_FIX=0 FAKE_UTIME=0
[ -n "$(LD_PRELOAD=${library} sh -c : 2>&1)" ] || export LD_PRELOAD=${library}\${LD_PRELOAD:+:$LD_PRELOAD}
`;
}

/** Why a running node's main program, the one with the most memory, does not see the shifted clock. */
export async function clockImmunity(node: Node): Promise<string | undefined> {
  const [main] = (await programsOf(node)).sort((a, b) => b.memoryBytes - a.memoryBytes);
  if (!main) return undefined;
  // A process of another user cannot be looked into, and is given the benefit of the doubt.
  const look = "grep -qa 'Go buildinf:' exe && echo go || grep -q faketime maps || echo bare";
  const found = await mustExec(
    node,
    "look at a process",
    `cd /proc/${main.pid} && grep -q . maps && { ${look}; }; :`,
  );
  const why =
    found === "go" ? "is a Go program, which asks the kernel for the time" : "did not load libfaketime";
  return found ? `${node.name} is immune to a shifted clock: ${main.name} ${why}` : undefined;
}

/** The library's own complaint, if this line is one. What the node does after that proves nothing. */
export function clockTrouble(node: Node, message: string): string | undefined {
  if (!message.startsWith("libfaketime:")) return undefined;
  return `${node.name} cannot run on a shifted clock, as happens with jemalloc: ${message}`;
}
