// A node's clock is shifted by libfaketime, inside its own processes. The machine's clock is never touched.

import type { Machine } from "../backends/backend.js";
import { FIND_CLOCK_LIBRARY } from "../backends/linux/clock-library.js";
import { type Duration, formatDuration } from "../base/duration.js";
import { HarnessError } from "../base/errors.js";
import { argument } from "../base/schema/source.js";
import { duration } from "../base/schema/values.js";
import { quote } from "../base/shell-words.js";
import type { Fault } from "../cluster/active-faults.js";
import { type Condition, setting } from "../cluster/conditions.js";
import type { Node } from "../cluster/node.js";
import { mustExec, programsOf } from "../cluster/processes.js";
import { defineFault } from "./fault-type.js";

function offsetFile({ spare }: Machine): string {
  return quote(`${spare}/clock`);
}

async function setClock(machine: Machine, offsetMs: number): Promise<void> {
  const file = offsetFile(machine);
  const offset = `${offsetMs < 0 ? "-" : "+"}${Math.abs(offsetMs) / 1000}`;
  await machine.runScript("set the clock", `echo ${offset} >${file}.new && mv ${file}.new ${file}`);
}

// A static shell ignores LD_PRELOAD, so the node's dynamic loader is asked too whether it finds all that the library needs.
const CAN_LOAD = `can_load() (
  [ -z "$(LD_PRELOAD=$1 sh -c : 2>&1)" ] || exit 1
  status=0
  for loader in /lib*/ld-*.so.*; do
    [ -x $loader ] && status=1 && [ -z "$($loader --list "$1" 2>&1 >/dev/null)" ] && exit 0
  done
  exit $status
)`;

/** Shell lines that put what follows on the shifted clock, unless the node cannot load the library. */
async function clockPrelude(machine: Machine): Promise<string> {
  const library = quote(`${machine.spare}/libfaketime.so`);
  const file = offsetFile(machine);
  // Up to 0.9.10 its clock_nanosleep fails on the monotonic clock, and with it Python's sleep. The copy hides it.
  const hide = String.raw`LC_ALL=C sed '0,/\x00clock_nanosleep\x00/s//\x00Clock_nanosleep\x00/'`;
  const copy = `${hide} "$(${FIND_CLOCK_LIBRARY})" >${library}`;
  await machine.runScript(
    "set the clock",
    `{ test -e ${file} || echo +0 >${file}; } && { test -e ${library} || ${copy}; }`,
  );
  const settings = "FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_DISABLE_SHM=1 NO_FAKE_STAT=1";
  return `export FAKETIME_TIMESTAMP_FILE=${file} ${settings} FAKETIME_FORCE_MONOTONIC_FIX=0 FAKE_UTIME=0
${CAN_LOAD}
! can_load ${library} || export LD_PRELOAD=${library}\${LD_PRELOAD:+:$LD_PRELOAD}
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

const OFFSET: Condition<number> = {
  name: "clock",
  normal: 0,
  combine: (offsets) => offsets.reduce((sum, ms) => sum + ms),
  apply: setClock,
};

export const clock = defineFault({
  kinds: { clock: { requires: "clockLibrary" } },
  actions: { "shift-clock": ["a clock shift"] },
  onNode: (node, { hold, ineffective }) => ({
    /** Shifts its wall clock, as in `-90s`. A running node must have started under a shift, if only of `0s`. */
    shiftClock(offset: Duration): Promise<Fault> {
      const [, sign, amount] = /^\s*([+-]?)(.*)$/s.exec(offset) ?? [];
      const offsetMs = (sign === "-" ? -1 : 1) * argument("shiftClock", amount, duration);
      if (node.state !== "down" && !node.startedUnder.some(({ kind }) => kind === "clock"))
        throw new HarnessError(
          `cannot shift the clock of ${node.name}: it started on the real one. Shift it first while it is down, by 0s if need be.`,
        );
      return hold({
        ...{ kind: "clock", action: "shift-clock", nodes: [node] },
        detail: (offsetMs < 0 ? "-" : "+") + formatDuration(Math.abs(offsetMs)),
        effects: setting(node.name, OFFSET, offsetMs),
        prelude: () => clockPrelude(node.machine),
        troubleIn: (message) =>
          message.startsWith("libfaketime:")
            ? `${node.name} cannot run on a shifted clock, as happens with jemalloc: ${message}`
            : undefined,
        async prove() {
          const isUp = node.state === "up" && !node.leaving;
          const why = isUp
            ? await clockImmunity(node)
            : `${node.name} was not running when its clock was to be inspected`;
          if (why) ineffective(why, isUp);
        },
      });
    },
  }),
});
