// The user that a node runs as, written as `USER[:GROUP]` with names or numbers.

import { quote } from "../../base/shell-words.js";

export interface Account {
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
}

/** A script that prints the ids, or nothing if the machine has no such user or group. A number needs no account. */
export function accountScript(user: string): string {
  const [name = "", group] = user.split(":");
  const idOf = (flag: string): string =>
    `$(id ${flag} ${quote(name)} 2>/dev/null${/^\d+$/.test(name) ? ` || echo ${name}` : ""})`;
  const gid = !group
    ? idOf("-g")
    : /^\d+$/.test(group)
      ? group
      : `$(getent group ${quote(group)} | cut -d: -f3)`;
  return `echo ${idOf("-u")}/${gid}/${idOf("-G")}`;
}

export function parseAccount(output: string): Account | undefined {
  const [, uid, gid, groups = ""] = /^(\d+)\/(\d+)\/([\d ]+)$/m.exec(output) ?? [];
  return uid ? { uid: Number(uid), gid: Number(gid), groups: groups.split(" ").map(Number) } : undefined;
}

/** The words before a command with which root runs it as this account. */
export function asAccount({ uid, gid, groups }: Account): string[] {
  return ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups.join()}`];
}

/** What a login would set. The home is the node's folder, as the account's real one is not the run's to change. */
export function loginVariables(user: string, dir: string): Record<string, string> {
  const [name = ""] = user.split(":");
  return { USER: name, LOGNAME: name, HOME: dir };
}

export function noSuchUser(user: string, machine: string): string {
  return `${machine} has no ${user.includes(":") ? "user and group" : "user"} ${user}. Install the package that creates it, or change user in the description.`;
}
