import { messageOf } from "../../base/errors.js";
import { runTool } from "./tools.js";

/** Runs a command as the first process of a new set of namespaces, all of which end with it. */
export const IN_NEW_NAMESPACES: readonly string[] = [
  ...["unshare", "--user", "--map-root-user", "--net", "--mount"],
  ...["--pid", "--fork", "--kill-child", "--mount-proc"],
];

/** Why nodes cannot have namespaces of their own here, or nothing if they can. */
export async function whyNoNamespaces(): Promise<string | undefined> {
  if (process.env.FUZZY_MONKEY_NAMESPACES === "off") return "FUZZY_MONKEY_NAMESPACES is off";
  if (process.platform !== "linux") return "only Linux has them";
  const trial = "ip link add name b type bridge && ip link add name v type veth peer name w && nsenter -V";
  return runTool([...IN_NEW_NAMESPACES, "sh", "-c", trial]).then(() => undefined, messageOf);
}
