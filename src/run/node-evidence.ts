// What is taken from one node after a failure. Whatever cannot be had is noted, and holds nothing else up.

import { createWriteStream, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import picomatch from "picomatch";
import type { NodeFile } from "../backends/backend.js";
import { unlessAborted } from "../base/deadline.js";
import { messageOf } from "../base/errors.js";
import { formatSize } from "../base/size.js";
import { fillCommand, fillText } from "../base/template.js";
import { coresScript, parseCores, workingFoldersOf } from "../cluster/cores.js";
import type { Node } from "../cluster/node.js";
import { mustExec, type ProcessInfo, programsOf } from "../cluster/processes.js";
import type { Secrets } from "../journal/secrets.js";
import { roleOf } from "../system/system.js";
import type { Allowance } from "./allowance.js";
import type { Episodes } from "./judge/episodes.js";

const COMMAND_LIMIT_MS = 30_000;
const MOST_GAPS = 20;

interface NodeEvidence {
  processes?: readonly ProcessInfo[];
  /** These are within the node's part of the evidence. */
  readonly files: string[];
  readonly cores: string[];
  captures?: string[];
  /** What could not be had, and why. */
  readonly gaps: string[];
}

class Collector {
  readonly found: NodeEvidence = { files: [], cores: [], gaps: [] };
  private readonly taken = new Set<string>();

  constructor(
    private readonly node: Node,
    private readonly folder: string,
    private readonly allowance: Allowance,
    private readonly secrets: Secrets,
  ) {}

  async attempt(what: string, work: () => Promise<unknown>): Promise<void> {
    const { signal } = this.allowance;
    try {
      signal.throwIfAborted();
      await unlessAborted(work(), signal);
    } catch (error) {
      this.miss(what, messageOf(error));
    }
  }

  async runCommand(name: string, command: string): Promise<void> {
    const { status, stdout, stderr } = await this.node.exec(command, COMMAND_LIMIT_MS);
    const ending = status === 0 ? "" : `[${typeof status === "number" ? `status ${status}` : status}]\n`;
    writeFileSync(this.place(`${name}.txt`), this.secrets.inText(stdout + stderr) + ending);
    this.found.files.push(`${name}.txt`);
  }

  /** Copies the files that `wanted` accepts, at or below a path. Returns how many there were. */
  async copy(path: string, list: string[], wanted: (path: string) => boolean = () => true): Promise<number> {
    const { machine } = this.node;
    const { allowance } = this;
    let count = 0;
    const take = async (file: NodeFile): Promise<void> => {
      if (!wanted(file.path)) return;
      count++;
      if (this.taken.has(file.path)) return;
      this.taken.add(file.path);
      const isOwn = file.path.startsWith(`${machine.dir}/`);
      const name = isOwn ? `dir${file.path.slice(machine.dir.length)}` : `root${file.path}`;
      if (!allowance.take(file.size))
        return this.miss(file.path, `there is no room for its ${formatSize(file.size)}`);
      await this.attempt(file.path, async () => {
        await pipeline(
          file.open(),
          this.secrets.inFile(/^core(?:\.|$)/.test(posix.basename(file.path))),
          createWriteStream(this.place(name)),
          { signal: allowance.signal },
        );
        list.push(name);
      });
    };
    await machine.readFiles(path, take, allowance.signal);
    return count;
  }

  private place(name: string): string {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  miss(what: string, why: string): void {
    if (this.found.gaps.length < MOST_GAPS) this.found.gaps.push(`${what}: ${why}`);
  }
}

async function findCores(node: Node, folders: readonly string[]): Promise<string[]> {
  const { machine } = node;
  if (node.state === "up")
    return parseCores(
      await mustExec(node, "list the core files", coresScript(machine, folders, workingFoldersOf(node))),
    );
  // Without a shell in the node, only its own folder can be searched. Elsewhere the usual name is tried.
  const own = parseCores(await machine.runScript("list the core files", coresScript(machine, folders)));
  return [...own, "core", ...folders.map((folder) => `${folder}/core`)];
}

export async function examineNode(
  { observed, wrappers, latest: episode }: Episodes,
  node: Node,
  folder: string,
  allowance: Allowance,
  secrets: Secrets,
): Promise<NodeEvidence> {
  const { evidence, coreFolders } = roleOf(observed.system, node);
  const lookup = observed.placeholders.for(node);
  const collector = new Collector(node, folder, allowance, secrets);
  const { found } = collector;
  if (node.state === "up")
    await collector.attempt("its processes", async () => {
      found.processes = await programsOf(node);
    });

  for (const wrapper of wrappers) {
    if (!wrapper.keep || !episode) continue;
    found.captures ??= [];
    const keeping = { folder, allowance, kept: found.captures, miss: collector.miss.bind(collector) };
    await collector.attempt("captures", async () => wrapper.keep?.(node, episode, keeping));
  }
  await Promise.all(
    Object.entries(evidence.commands).map(([name, command]) =>
      collector.attempt(name, () => collector.runCommand(name, fillCommand(command, lookup))),
    ),
  );
  await collector.attempt("core files", async () => {
    const folders = coreFolders.map((path) => fillText(path, lookup));
    for (const core of await findCores(node, folders))
      await collector.copy(core, found.cores, (path) => posix.basename(path) === posix.basename(core));
  });
  for (const template of evidence.files) {
    await collector.attempt(template, async () => {
      // The glob is found before the values are put in, so that a folder's name is never taken for one.
      const steps = template.split("/");
      const first = steps.findIndex((step) => /[*?[]/.test(step));
      const glob = fillText(first < 0 ? "" : steps.splice(first).join("/"), lookup);
      const path = posix.resolve(
        node.machine.dir,
        fillText(steps.join("/"), lookup) || (template.startsWith("/") ? "/" : ""),
      );
      const matches = picomatch(glob ? [glob, `${glob}/**`] : "**", { dot: true });
      const count = await collector.copy(
        path,
        found.files,
        (file) => !glob || matches(posix.relative(path, file)),
      );
      if (count === 0) throw new Error("there is no such regular file");
    });
  }
  return found;
}
