// What this machine has of all that Fuzzy Monkey can use.
import { accessSync, constants, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { FaultKind } from "../../backends/backend.js";
import { localLacks } from "../../backends/local/abilities.js";
import { whyNoNamespaces } from "../../backends/local/namespaces.js";
import type { Check } from "./check.js";

const APPARMOR_SWITCH = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/** The faults that need the same thing on `local`, beyond namespaces. */
const FAULT_TOOLS: readonly {
  subject: string;
  kinds: readonly [FaultKind, ...FaultKind[]];
  remedy: string;
}[] = [
  {
    subject: "tc and VXLAN",
    kinds: ["delay", "one-way", "loss", "bandwidth"],
    remedy: "apt install iproute2, then: sudo modprobe -a vxlan sch_ingress cls_u32 act_mirred",
  },
  { subject: "ss", kinds: ["reset"], remedy: "apt install iproute2" },
  { subject: "prlimit", kinds: ["memory"], remedy: "apt install util-linux" },
  { subject: "libfaketime", kinds: ["clock"], remedy: "apt install libfaketime" },
];

const PROGRAMS = [
  {
    subject: "ssh",
    lost: "the ssh backend, and engines at ssh:// addresses",
    remedy: "apt install openssh-client",
  },
  { subject: "cc", lost: "the quick snapshots of field validation", remedy: "apt install gcc" },
] as const;

function pathOf(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

function isBarredByAppArmor(): boolean {
  try {
    return readFileSync(APPARMOR_SWITCH, "utf8").trim() === "1";
  } catch {
    return false;
  }
}

function remedyForNamespaces(why: string): string {
  if (why.includes("FUZZY_MONKEY_NAMESPACES")) return "unset FUZZY_MONKEY_NAMESPACES";
  if (process.platform !== "linux") return "give the system an image, and run with --backend docker";
  if (/not installed|not found/.test(why)) return "apt install util-linux iproute2";
  return isBarredByAppArmor()
    ? "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
    : "allow user namespaces (sysctl user.max_user_namespaces; in a container, --privileged), or use --backend docker";
}

export async function examineMachine(): Promise<Check[]> {
  const noNamespaces = await whyNoNamespaces();
  const lacks = await localLacks(noNamespaces);
  const costsNamespaces = (kind: string): boolean =>
    noNamespaces !== undefined && Reflect.get(lacks, kind)?.includes(noNamespaces) === true;
  const lostOn = (kinds: readonly string[]): string =>
    `on the local backend, the tests that need: ${kinds.join(", ")}`;
  return [
    { state: "ok", subject: "Node.js", found: process.version },
    noNamespaces === undefined
      ? { state: "ok", subject: "namespaces", found: "each local node gets a network of its own" }
      : {
          ...{ state: "missing", subject: "namespaces", found: noNamespaces },
          lost: lostOn(Object.keys(lacks).filter(costsNamespaces)),
          remedy: remedyForNamespaces(noNamespaces),
        },
    ...FAULT_TOOLS.filter(({ kinds }) => !costsNamespaces(kinds[0])).map(
      ({ subject, kinds, remedy }): Check => {
        const why = lacks[kinds[0]];
        if (!why) return { state: "ok", subject, found: `for the faults ${kinds.join(", ")}` };
        const cure = process.platform === "linux" ? remedy : "use --backend docker";
        return { state: "missing", subject, found: why, lost: lostOn(kinds), remedy: cure };
      },
    ),
    ...PROGRAMS.map((program): Check => {
      const path = pathOf(program.subject);
      return path
        ? { state: "ok", subject: program.subject, found: path }
        : { ...program, state: "missing", found: "it is not on the PATH" };
    }),
  ];
}
