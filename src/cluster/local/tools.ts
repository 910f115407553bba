import { execFile } from "node:child_process";
import { HarnessError } from "../../errors.js";

const TOOL_LIMIT_MS = 30_000;

/** An ordinary user's PATH often lacks the folders that hold `ip`. */
const TOOL_ENV: NodeJS.ProcessEnv = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** Runs one of the system's own programs to its end. */
export function runTool([program = "", ...args]: readonly string[], input = ""): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env: TOOL_ENV, timeout: TOOL_LIMIT_MS }, (error, _, stderr) => {
      if (!error) return resolve();
      const cause = error.code === "ENOENT" ? `${program} is not installed` : stderr.trim() || error.message;
      reject(new HarnessError(cause));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}
