// `run --capture`: each life of each node is captured beside the node, and a failure takes those that it touched.

import { closeSync, createWriteStream, mkdirSync, openSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Machine, NodeFile } from "../../backends/backend.js";
import { quote } from "../../base/shell-words.js";
import { formatSize } from "../../base/size.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { Node } from "../../cluster/node.js";
import type { Keeping, LaunchWrapper } from "../../run/launch-wrapper.js";
import type { System } from "../../system/system.js";
import { NodePreload } from "../inject/preload.js";
import { CAPTURE_PRELOAD } from "./launch.js";
import { type LifeOrders, WARNING } from "./orders.js";
import { trimTornLine } from "./private-file.js";

const LIFE_LIMIT_BYTES = 250e6;
const folderOf = ({ spare }: Machine): string => `${spare}/captures`;
async function makeFolder(machine: Machine): Promise<void> {
  const folder = quote(folderOf(machine));
  // The node may run as any user.
  await machine.runScript("prepare the captures", `mkdir -p ${folder} && chmod 1777 ${folder}`);
}

async function copyCapture(file: NodeFile, path: string, signal: AbortSignal): Promise<void> {
  const fd = openSync(path, "w+", 0o600);
  try {
    await pipeline(file.open(), createWriteStream(path), { signal });
    trimTornLine(fd);
  } catch (error) {
    // Part of a capture would play back as if it were the whole.
    rmSync(path);
    throw error;
  } finally {
    closeSync(fd);
  }
}

export class LifeCaptures implements LaunchWrapper {
  /** For each node, the lives whose captures it holds, each with the episode in which the next one began. */
  private readonly lives = new WeakMap<Node, Map<number, object | undefined>>();

  private readonly preload = new NodePreload(CAPTURE_PRELOAD, makeFolder);

  constructor(
    private readonly system: System,
    cluster: Cluster,
  ) {
    cluster.store.subscribe(({ message, node }) => {
      if (message.startsWith(WARNING)) cluster.noteOnce(`${node}: ${message.slice(WARNING.length)}`);
    });
  }

  async prelude(node: Node, episode: object): Promise<string> {
    const { machine } = node;

    const lives = this.lives.get(node) ?? new Map<number, object | undefined>();
    this.lives.set(node, lives);
    const stemOf = (life: number): string => `${folderOf(machine)}/life-${life}`;
    for (const [life, outlivedIn] of lives) {
      lives.set(life, outlivedIn ?? episode);
      if (lives.get(life) === episode) continue;
      await machine.runScript("remove an old capture", `rm -f ${quote(stemOf(life))}.*`);
      lives.delete(life);
    }
    lives.set(node.life, undefined);
    const orders: LifeOrders = {
      mode: "life",
      stem: stemOf(node.life),
      limitBytes: LIFE_LIMIT_BYTES,
      here: [machine.here, this.system.here],
    };
    return this.preload.prelude(machine, orders);
  }

  async keep(node: Node, episode: object, { folder, allowance, kept, miss }: Keeping): Promise<void> {
    const lives = this.lives.get(node) ?? new Map<number, object | undefined>();
    let isCaptured = false;
    const take = async (file: NodeFile): Promise<void> => {
      const [name, life] = /^life-(\d+)(?:\.\d+)?\.capture$/.exec(posix.basename(file.path)) ?? [];
      if (!name || file.size === 0 || (lives.get(Number(life)) ?? episode) !== episode) return;
      isCaptured = true;
      if (!allowance.take(file.size)) return miss(name, `there is no room for its ${formatSize(file.size)}`);
      mkdirSync(folder, { recursive: true });
      await copyCapture(file, join(folder, name), allowance.signal);
      kept.push(name);
    };
    await node.machine.readFiles(folderOf(node.machine), take, allowance.signal);
    kept.sort(new Intl.Collator("en", { numeric: true }).compare);
    if (!isCaptured) miss("captures", "no Node.js process of this node was captured");
  }
}
