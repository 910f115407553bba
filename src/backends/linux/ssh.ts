// The user's own OpenSSH client. Nothing here bears on who is trusted or how the user logs in.
import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { formatDuration } from "../../base/duration.js";
import { HarnessError } from "../../base/errors.js";
import type { HostEntry } from "../ssh/site.js";

export const LOGIN_LIMIT_MS = 60_000;
const MAX_COMPLAINT_LINES = 6;

/** These override a configuration that is meant for a person at a terminal. */
const UNATTENDED = [
  "BatchMode=yes",
  "ClearAllForwardings=yes",
  "ConnectTimeout=20",
  "ControlPersist=no",
  "ForwardX11=no",
  "LogLevel=INFO",
  "PermitLocalCommand=no",
  "RemoteCommand=none",
  "RequestTTY=no",
  "ServerAliveCountMax=6",
  "ServerAliveInterval=10",
].flatMap((option) => ["-o", option]);

/** All that it takes to log in to a host, also from another process and another folder. */
export interface Login extends Pick<HostEntry, "label" | "name" | "user" | "port"> {
  readonly config?: string;
}

export function loginOf({ label, name, user, port }: HostEntry): Login {
  const config = process.env.FUZZY_MONKEY_SSH_CONFIG;
  return { label, name, user, port, config: config ? resolve(config) : undefined };
}

/** The arguments of `ssh` that name the host. Whatever follows them is a command. */
export function destination({ name, user, port, config }: Login): string[] {
  return [
    ...(config ? ["-F", config] : []),
    ...(user ? ["-l", user] : []),
    ...(port ? ["-p", `${port}`] : []),
    ...["--", name],
  ];
}

export function socketFlag(path: string): string[] {
  return ["-S", path.replaceAll("%", "%%")];
}

/** Arguments that start `sh` on the host. Scripts go to its input, past a login shell that may be any. */
export function shellArguments(login: Login, flags: readonly string[], withSudo: boolean): string[] {
  return [...UNATTENDED, ...flags, ...destination(login), withSudo ? "exec sudo -n sh" : "exec sh"];
}

/** Arguments that ask something of a shared connection, and that can make no other. */
export function controlArguments(socket: string, flags: readonly string[]): string[] {
  return ["-F", "/dev/null", "-o", "ProxyCommand=false", ...socketFlag(socket), ...flags, "--", "shared"];
}

/** The end of what `ssh` said, on one line. */
export function complaintIn(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => /\w/.test(line));
  return lines.slice(-MAX_COMPLAINT_LINES).join(" ");
}

/** Runs `ssh` to its end. Rejects with `failure` and the cause. */
export function runSsh(failure: string, args: readonly string[], input = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: LOGIN_LIMIT_MS, killSignal: "SIGKILL" } as const;
    const child = execFile("ssh", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause =
        error.code === "ENOENT"
          ? "ssh is not installed"
          : error.killed
            ? `no answer in ${formatDuration(LOGIN_LIMIT_MS)}`
            : complaintIn(stderr) || `status ${error.code}`;
      reject(new HarnessError(`${failure}: ${cause}`));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Runs a script over a connection of its own. */
export function visit(login: Login, failure: string, script: string, withSudo = false): Promise<string> {
  return runSsh(failure, shellArguments(login, ["-S", "none"], withSudo), `{\n${script}\n} </dev/null\n`);
}
