// How long `desireSnapshot` holds a process up, beside a bare `fork()` of the very same process.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { packageFile } from "../../src/base/package-files.js";
import { runToEnd } from "../capture-subjects.js";
import { quantile } from "../measure.js";
import { validating } from "./shop.js";

const ENTRIES = [0, 500_000, 2_500_000];
// Its module is a function that forks. The snapshots before it have made the heap one that children inherit.
const BARE_FORK = `#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>
int napi_create_function(void *, const char *, size_t, void *, void *, void **);
static void *bare(void) { waitpid(-1, NULL, WNOHANG); if (fork() == 0) _exit(0); return NULL; }
void *napi_register_module_v1(void *env) { void *made; napi_create_function(env, "", 0, bare, NULL, &made); return made; }`;

export async function pauses(folder: string): Promise<string[][]> {
  const addon = join(folder, "bare.node");
  execFileSync("cc", ["-O2", "-shared", "-fPIC", "-xc", "-", "-o", addon], { input: BARE_FORK });
  const rows = [["resident", "pause", "bare fork()", "ratio (target 1.5)"]];
  for (const entries of ENTRIES) {
    const through = validating(join(folder, "pause"), "--interval", "0s", "--cpu", "100%", "--busy", "100%");
    const subject = [process.execPath, packageFile("dist/bench/field/paused.js"), addon, `${entries}`];
    const { status, stdout, stderr } = await runToEnd([...through, ...subject], folder);
    if (status !== 0) throw new Error(stderr);
    const { bytes, ours, bare }: { bytes: number; ours: number[]; bare: number[] } = JSON.parse(stdout);
    const [pauseMs, forkMs] = [quantile(ours, 0.5), quantile(bare, 0.5)];
    rows.push([
      `${Math.round(bytes / 1e6)} MB`,
      `${pauseMs.toFixed(2)} ms`,
      `${forkMs.toFixed(2)} ms`,
      (pauseMs / forkMs).toFixed(2),
    ]);
  }
  return rows;
}
