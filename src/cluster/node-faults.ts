// The faults that befall one node, other than those that end or freeze its life.

import { freemem } from "node:os";
import { formatDuration } from "../base/duration.js";
import { HarnessError, Unavailable } from "../base/errors.js";
import { formatSize } from "../base/size.js";
import type { ActiveFault, Fault } from "./active-faults.js";
import { clockImmunity } from "./clock.js";
import type { Cluster } from "./cluster.js";
import type { Damage, Stash } from "./disk.js";
import { damageFile, emptyFolder, filesOf } from "./disk.js";
import type { Node } from "./node.js";
import { findDaemon, mustExec, programsOf } from "./processes.js";

/** Signals all of a node's programs, or one daemon. Undoing a SIGSTOP sends SIGCONT; no other can be undone. */
export async function sendSignal(
  cluster: Cluster,
  node: Node,
  signal: string,
  daemon?: string,
): Promise<Fault> {
  cluster.require("signal");
  const targets = daemon === undefined ? await programsOf(node) : await findDaemon(node, daemon);
  if (targets.length === 0)
    throw new HarnessError(`cannot signal ${daemon ?? "a program"} on ${node.name}: none runs`);
  const { life } = node;
  const send = async (name: string): Promise<void> => {
    const command = `kill -s ${name.slice("SIG".length)} ${targets.map(({ pid }) => pid).join(" ")}; :`;
    // A signal that ends the life takes the shell that sent it along.
    await mustExec(node, "send a signal", command).catch((error: unknown) => {
      if (node.life === life && node.state === "up" && !node.leaving) throw error;
    });
  };
  const detail = [signal, daemon].filter(Boolean).join(" ");
  if (signal !== "SIGSTOP") {
    cluster.strike("signal", [node], "signal", detail);
    await send(signal);
    return { kind: "signal", undo: async () => {} };
  }
  const lift = async (): Promise<void> => {
    if (node.life !== life || node.state === "down") return;
    await node.resume();
    await send("SIGCONT");
  };
  return cluster.hold(
    "signal",
    [node],
    {
      kind: "signal",
      effects: { node: node.name, stopsProcesses: true },
      isTurbulent: true,
      inject: () => send(signal),
      lift,
    },
    detail,
  );
}

export function slowDown(cluster: Cluster, node: Node, cpuShare: number): Promise<Fault> {
  const effects = { node: node.name, cpuShare };
  return cluster.hold("slow", [node], { kind: "slow", effects }, `${Math.round(cpuShare * 100)}%`);
}

export function squeezeMemory(cluster: Cluster, node: Node, memoryHeadroomBytes: number): Promise<Fault> {
  if (node.state === "down") throw new HarnessError(`cannot limit the memory of ${node.name}: it is down`);
  const effects = { node: node.name, memoryHeadroomBytes };
  return cluster.hold(
    "squeeze",
    [node],
    { kind: "memory", effects, isTurbulent: true },
    `${memoryHeadroomBytes} bytes`,
  );
}

export function fillDisk(cluster: Cluster, node: Node): Promise<Fault> {
  if (node.diskBytes === undefined) throw new Unavailable("the system gives its nodes no disk size");
  if (node.diskBytes > freemem() / 4)
    throw new Unavailable(
      `filling a disk of ${formatSize(node.diskBytes)} would take over a quarter of the free memory`,
    );
  const effects = { node: node.name, fillsDisk: true };
  return cluster.hold("fill-disk", [node], { kind: "full-disk", effects, isTurbulent: true });
}

export function shiftClock(cluster: Cluster, node: Node, clockOffsetMs: number): Promise<Fault> {
  if (node.state !== "down" && !node.hasShiftableClock) {
    throw new HarnessError(
      `cannot shift the clock of ${node.name}: it started on the real one. Shift it first while it is down, by 0s if need be.`,
    );
  }
  const prove = async (): Promise<void> => {
    const isUp = node.state === "up" && !node.leaving;
    const why = isUp
      ? await clockImmunity(node)
      : `${node.name} was not running when its clock was to be inspected`;
    if (why) cluster.emit("ineffective", why, isUp);
  };
  const detail = (clockOffsetMs < 0 ? "-" : "+") + formatDuration(Math.abs(clockOffsetMs));
  return cluster.hold(
    "shift-clock",
    [node],
    { kind: "clock", effects: { node: node.name, clockOffsetMs }, prove },
    detail,
  );
}

/** The harm stays unless it is undone. What undoes it is kept until the registry lets the fault go. */
async function harmData(
  cluster: Cluster,
  node: Node,
  kind: "data-loss" | "corruption",
  stash: Stash,
): Promise<Fault> {
  const undo = async (): Promise<void> => {
    if (!cluster.faults.active.includes(fault)) return;
    if (node.state !== "down")
      throw new HarnessError(`cannot restore the files of ${node.name}: it is ${node.state}`);
    cluster.emit("action", node, "restore");
    await stash.restore();
    await cluster.faults.remove((other) => other === fault);
  };
  const fault: ActiveFault = { kind, nodes: [node.name], undo, discard: stash.discard };
  await cluster.faults.add(fault);
  return fault;
}

export async function loseData(cluster: Cluster, node: Node): Promise<Fault> {
  if (node.state !== "down")
    throw new HarnessError(`cannot take the folder of ${node.name}: it is ${node.state}`);
  if ((await filesOf(node.machine)).length === 0)
    cluster.emit("ineffective", `the folder of ${node.name} had no file to lose`);
  cluster.strike("lose-data", [node], "data-loss");
  return harmData(cluster, node, "data-loss", await emptyFolder(node.machine));
}

export async function corrupt(cluster: Cluster, node: Node, path: string, damage: Damage): Promise<Fault> {
  cluster.strike("corrupt", [node], "corruption", `${path} ${JSON.stringify(damage)}`);
  return harmData(cluster, node, "corruption", await damageFile(node.machine, path, damage));
}
