import { writeFileSync } from "node:fs";
import { messageOf } from "../../base/errors.js";
import { procFile } from "../../base/proc.js";
import { runTool } from "./tools.js";

const BESIDE_USER = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];

/** Runs a command as the first process of a new set of namespaces, all of which end with it. */
export const IN_NEW_NAMESPACES: readonly string[] = ["unshare", "--user", "--map-root-user", ...BESIDE_USER];

/** The same, but it prints a line and waits for one, so that `mapAllUsers` can be called in between. */
export const AWAITING_USERS: readonly string[] = [
  ...["unshare", "--user", "sh", "-c", 'echo; read -r _ && exec "$@" </dev/null >/dev/null', "sh"],
  ...["unshare", ...BESIDE_USER],
];

const CAP_SETGID_AND_SETUID = 0b1100_0000;

/** Whether this process can give a namespace more users than itself. */
export function canMapAllUsers(): boolean {
  const capabilities = Number.parseInt(
    /^CapEff:.*(\w{2})$/m.exec(procFile("self", "status"))?.[1] ?? "0",
    16,
  );
  return (
    process.getuid?.() === 0 &&
    (capabilities & CAP_SETGID_AND_SETUID) === CAP_SETGID_AND_SETUID &&
    procFile("self", "setgroups").trim() === "allow"
  );
}

/** Makes every user and group that this process knows the same one in another's new user namespace. */
export function mapAllUsers(pid: number): void {
  for (const map of ["uid_map", "gid_map"])
    writeFileSync(
      `/proc/${pid}/${map}`,
      procFile("self", map).replace(/^ *(\d+) +\d+ +(\d+)$/gm, "$1 $1 $2"),
    );
}

/** Why nodes cannot have namespaces of their own here, or nothing if they can. */
export async function whyNoNamespaces(): Promise<string | undefined> {
  if (process.env.FUZZY_MONKEY_NAMESPACES === "off") return "FUZZY_MONKEY_NAMESPACES is off";
  if (process.platform !== "linux") return "only Linux has them";
  const trial = "ip link add name b type bridge && ip link add name v type veth peer name w && nsenter -V";
  return runTool([...IN_NEW_NAMESPACES, "sh", "-c", trial]).then(() => undefined, messageOf);
}

/** Arguments for `nsenter` that lead into the hub's user namespace. */
export function enterHub(hubPid: number): string[] {
  return ["--target", `${hubPid}`, "--user", "--preserve-credentials"];
}

/** Arguments for `nsenter` that lead from outside the hub into a network namespace that the hub named. */
export function enterNetwork(hubPid: number, networkFile: string): string[] {
  const network = `--net=/proc/${hubPid}/root${networkFile}`;
  return [...enterHub(hubPid), network];
}
