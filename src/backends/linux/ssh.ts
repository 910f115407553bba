// The user's own OpenSSH client. Nothing here bears on who is trusted or how the user logs in.
import { execFile } from "node:child_process";
import { formatDuration } from "../../base/duration.js";
import { HarnessError } from "../../base/errors.js";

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
export interface Login {
  /** What `ssh` looks up in its configuration. */
  readonly name: string;
  readonly user?: string;
  readonly port?: number;
  readonly config?: string;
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

/** Arguments that run a command on the host, unattended. Of two options, `ssh` takes the one in `flags`. */
export function sshArguments(login: Login, flags: readonly string[], command: string): string[] {
  return [...flags, ...UNATTENDED, ...destination(login), command];
}

/** Arguments that start `sh` on the host. Scripts go to its input, past a login shell that may be any. */
export function shellArguments(login: Login, flags: readonly string[], withSudo: boolean): string[] {
  return sshArguments(login, flags, withSudo ? "exec sudo -n sh" : "exec sh");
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

/** Runs `ssh` to its end. Rejects with `failure` and the cause, and with the exit status as the error's `cause`. */
export function runSsh(
  failure: string,
  args: readonly string[],
  input = "",
  signal?: AbortSignal,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { timeout: LOGIN_LIMIT_MS, killSignal: "SIGKILL", signal } as const;
    const child = execFile("ssh", args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause =
        error.code === "ENOENT"
          ? "ssh is not installed"
          : error.killed
            ? `no answer in ${formatDuration(LOGIN_LIMIT_MS)}`
            : complaintIn(stderr) || `status ${error.code}`;
      reject(new HarnessError(`${failure}: ${cause}`, { cause: error.code }));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Runs a script over a connection of its own. */
export function visit(login: Login, failure: string, script: string, withSudo = false): Promise<string> {
  return runSsh(failure, shellArguments(login, ["-S", "none"], withSudo), `{\n${script}\n} </dev/null\n`);
}
