// A node's clock is shifted by libfaketime, inside its own processes. The machine's clock is never touched.

import type { Machine } from "../backends/backend.js";
import { quote } from "../base/shell-words.js";
import type { Node } from "./node.js";
import { mustExec, programsOf } from "./processes.js";

function offsetFile({ spare }: Machine): string {
  return quote(`${spare}/clock`);
}

export async function setClock(machine: Machine, offsetMs: number): Promise<void> {
  const file = offsetFile(machine);
  const offset = `${offsetMs < 0 ? "-" : "+"}${Math.abs(offsetMs) / 1000}`;
  await machine.runScript("set the clock", `echo ${offset} >${file}.new && mv ${file}.new ${file}`);
}

/** Shell lines that put what follows on the shifted clock, unless the node cannot load the library. */
export async function clockPrelude(machine: Machine): Promise<string> {
  const library = quote(`${machine.spare}/libfaketime.so`);
  const file = offsetFile(machine);
  // Up to 0.9.10 its clock_nanosleep fails on the monotonic clock, and with it Python's sleep. The copy hides it.
  const hide = String.raw`LC_ALL=C sed '0,/\x00clock_nanosleep\x00/s//\x00Clock_nanosleep\x00/'`;
  const copy = `${hide} ${await machine.clockLibrary()} >${library}`;
  await machine.runScript(
    "set the clock",
    `{ test -e ${file} || echo +0 >${file}; } && { test -e ${library} || ${copy}; }`,
  );
  const settings = "FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_DISABLE_SHM=1 NO_FAKE_STAT=1";
  return `export FAKETIME_TIMESTAMP_FILE=${file} ${settings} FAKETIME_FORCE_MONOTONIC_FIX=0 FAKE_UTIME=0
[ -n "$(LD_PRELOAD=${library} sh -c : 2>&1)" ] || export LD_PRELOAD=${library}\${LD_PRELOAD:+:$LD_PRELOAD}
`;
}

// A process of another user shows its files only to that user. One that has ended since it was listed has no `stat`.
const INSPECT = `look='grep -q . maps && { grep -qa "Go buildinf:" exe && echo go || { grep -q faketime maps && echo shifted || echo bare; }; }'
inspect() (
  cd /proc/$1 || exit
  sh -c "$look" || setpriv --reuid $(stat -c %u .) --regid $(stat -c %g .) --clear-groups sh -c "$look" ||
    { grep -qv ') Z ' stat && echo hidden; }
)`;

const IMMUNITIES: Readonly<Record<string, string>> = {
  go: "is a Go program, which asks the kernel for the time",
  bare: "did not load libfaketime",
  hidden: "cannot be inspected, so nothing shows that it loaded libfaketime",
};

/** Why one of a running node's programs does not see the shifted clock, or cannot be shown to. */
export async function clockImmunity(node: Node): Promise<string | undefined> {
  const programs = (await programsOf(node)).sort((a, b) => b.memoryBytes - a.memoryBytes);
  const looks = programs.map(({ pid }) => `echo ${pid} $(inspect ${pid} 2>/dev/null)`);
  const output = await mustExec(node, "look at the processes", [INSPECT, ...looks].join("\n"));
  const reasons = output.split("\n").flatMap((line, at) => {
    const why = IMMUNITIES[line.split(" ")[1] ?? ""];
    return why ? `${node.name} is immune to a shifted clock: ${programs[at]?.name} ${why}` : [];
  });
  return reasons[0];
}

/** The library's own complaint, if this line is one. What the node does after that proves nothing. */
export function clockTrouble(node: Node, message: string): string | undefined {
  if (!message.startsWith("libfaketime:")) return undefined;
  return `${node.name} cannot run on a shifted clock, as happens with jemalloc: ${message}`;
}
