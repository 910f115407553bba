import { type Account, accountScript, noSuchUser, parseAccount } from "../../linux/account.js";
import { runTool } from "../tools.js";
import type { HubSettings } from "./settings.js";

export interface NodeUser extends Account {
  /** Whether its processes really have these ids. Only root can give them away; for others they can only seem to. */
  readonly isReal: boolean;
}

/** Nothing, if the node is to run as the user who started the run. */
export async function findUser(
  user: string | undefined,
  { uid, namespaces, hasAllUsers }: HubSettings,
): Promise<NodeUser | undefined> {
  if (user === undefined) return undefined;
  const account = parseAccount(await runTool(["sh", "-c", accountScript(user)]));
  if (!account && uid === 0) throw new Error(noSuchUser(user, "this machine"));
  return account && { ...account, isReal: namespaces ? hasAllUsers : uid === 0 };
}
