import { commandLine, quote } from "../../base/shell-words.js";
import type { Launch } from "../backend.js";
import type { Account } from "../linux/account.js";
import { asAccount } from "../linux/account.js";
import { launchScript } from "../linux/launch-script.js";
import { type Claim, hostCall, nodeFolders } from "./claim.js";
import type { Surveyed } from "./survey.js";

/** All that says how a node runs on its host. */
export interface Setting {
  readonly node: string;
  readonly host: Surveyed;
  readonly claim: Claim;
  /** If it has any, it is run as root. */
  readonly units: readonly string[];
  /** Whom root runs its commands as. Without this, they are the login user's. */
  readonly account?: Account;
}

export function needsRoot({ units, account }: Setting): boolean {
  return units.length > 0 || account !== undefined;
}

/** The words before a command of the node, for a shell that `needsRoot` has chosen. */
export function asNodeUser({ account }: Setting): string {
  return account ? `${commandLine(asAccount(account))} ` : "";
}

/** The pipes that a life writes to. Markers are put into them too. */
export function outputsOf({ node }: Setting): [string, string] {
  const { spare } = nodeFolders(node);
  return [`${spare}/stdout`, `${spare}/stderr`];
}

/** Shell lines that give what follows a node's folder and variables. */
export function enter({ node }: Setting, env: Launch["env"]): string {
  const exports = Object.entries(env).map(([key, value]) => `export ${quote(`${key}=${value}`)}`);
  return [`cd ${nodeFolders(node).dir} || exit`, ...exports].join("\n");
}

export function sweepScript({ claim }: Setting): string {
  return hostCall("sweep", `${claim.node} ${claim.visitor}`);
}

/** What has left the command's group gets SIGTERM once the command has ended, and five seconds to end. */
function endStrays({ claim }: Setting): string {
  const members = `$(${hostCall("members", claim.node)})`;
  return `strays=${members}; [ -z "$strays" ] || kill -s TERM $strays; rounds=0
while [ -n "$strays" ] && [ $((rounds += 1)) -le 50 ]; do sleep 0.1; strays=${members}; done`;
}

/**
 * Runs one life, once a line on its input says so, and relays its outputs. When it is over and none of its
 * processes is left, both outputs get `lastWord` and the exit status.
 */
export function lifeScript(setting: Setting, launch: Launch, greeting: string, lastWord: string): string {
  const { host, claim, units, account } = setting;
  const [stdout, stderr] = outputsOf(setting);
  const hasUnits = units.length > 0;
  const sudo = host.can.has("sudo") && !needsRoot(setting) ? "sudo -n " : "";
  const begin = `echo ${greeting} $$; read -r _ && exec sh -c "$0" </dev/null >&4 2>&5 4>&- 5>&-`;
  // With the controller gone, as after --keep, the output is dropped so that the node does not block.
  return `rm -f ${stdout} ${stderr} && mkfifo ${stdout} ${stderr}${account ? ` && chown ${account.uid} ${stdout} ${stderr}` : ""} || exit
{ cat; exec cat >/dev/null; } <${stdout} 2>/dev/null &
{ cat; exec cat >/dev/null; } <${stderr} >&2 2>/dev/null &
exec 4>${stdout} 5>${stderr}
(${enter(setting, {})}) || exit
echo ${greeting} >&2
exec 2>/dev/null
(
tag ${hasUnits ? claim.visitor : claim.node}
${enter(setting, launch.env)}
exec setsid ${asNodeUser(setting)}sh -c ${quote(begin)} ${quote(launchScript(launch.command, false))}
)
status=$?
${hasUnits ? "" : endStrays(setting)}
${hasUnits ? `${sweepScript(setting)}; ${hostCall("halt", ...units)}; ` : ""}${sudo}${sweepScript(setting)} >/dev/null || exit
echo ${lastWord} $status >&4
echo ${lastWord} $status >&5
exec 4>&- 5>&-
wait`;
}

/** SIGTERM goes to the whole group at once, so that no shell runs on. */
export function terminateScript(group: number | string): string {
  return `kill -s TERM -- -${group} 2>/dev/null; :`;
}

function signalScript({ claim }: Setting, signal: string): string {
  return `kill -s ${signal} $(${hostCall("members", claim.node)}) 2>/dev/null`;
}

/** One that waits for a disk stops when that is done, and is not waited for. */
export function pauseScript(setting: Setting): string {
  return `${signalScript(setting, "STOP")}; ${hostCall("signal", "STOP", setting.claim.node, "f[1] ~ /[RS]/")}`;
}

export function resumeScript(setting: Setting): string {
  return `${signalScript(setting, "CONT")}; :`;
}
