// Names a process so that another can tell later whether it still runs. Its id alone may have been used again.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { isAlive, pidNamespaceOf, procFile, statOf } from "./proc.js";

const MACHINE_ID = "/etc/machine-id";

/** `unknown` is a process of another machine or container, which cannot be seen from here. */
export type Liveness = "alive" | "dead" | "unknown";

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 12);
}

/** Two machines may have one name. */
function machineId(): string {
  return existsSync(MACHINE_ID) ? readFileSync(MACHINE_ID, "utf8") : "";
}

function surroundings(): { place: string; boot: string } {
  return {
    place: digest(hostname() + machineId() + pidNamespaceOf(process.pid)),
    boot: digest(procFile("sys", "kernel/random/boot_id")),
  };
}

function birthOf(pid: number): string {
  if (process.platform === "linux") return statOf(pid).startedAt;
  const env = { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" };
  const started = spawnSync("ps", ["-o", "lstart=", "-p", `${pid}`], {
    env,
    encoding: "utf8",
  }).stdout?.trim();
  return started ? digest(started) : "";
}

export function identify(pid = process.pid): string {
  const { place, boot } = surroundings();
  return [pid, birthOf(pid), place, boot].join("-");
}

export function pidOf(identity: string): number {
  return Number.parseInt(identity, 10);
}

export function livenessOf(identity: string): Liveness {
  const [, birth, place, boot] = /^[1-9]\d*-(\w*)-(\w+)-(\w+)$/.exec(identity) ?? [];
  const [here, pid] = [surroundings(), pidOf(identity)];
  if (place !== here.place) return "unknown";
  if (boot !== here.boot) return "dead";
  if (!isAlive(pid)) return "dead";
  const now = birthOf(pid);
  if (now === "") return "unknown";
  return now === birth && statOf(pid).state !== "Z" ? "alive" : "dead";
}
