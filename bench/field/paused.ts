// The process that pause.ts measures. It takes a snapshot and makes a bare fork in turn.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { desireSnapshot, isValidationRun } from "../../src/tools/field/index.js";
import { FIELD_VARIABLE, GATE } from "../../src/tools/field/orders.js";

const ROUNDS = 31;
const GAP_MS = 200;

const [addon = "", entries] = process.argv.slice(2);
const bareFork = { exports: () => {} };
process.dlopen(bareFork, addon);
const state = Array.from({ length: Number(entries) }, (_, id) => ({ id, name: `entry ${id}`, tags: [id] }));
const { folder } = JSON.parse(process.env[FIELD_VARIABLE] ?? "");
const served = (): number => readFileSync(`${folder}/gate`).readInt32LE(4 * GATE.served);

function timed(work: () => void): number {
  const startedAt = performance.now();
  work();
  return performance.now() - startedAt;
}

const [ours, bare]: [number[], number[]] = [[], []];
while (ours.length < ROUNDS) {
  await sleep(GAP_MS);
  const before = served();
  const ms = timed(() => desireSnapshot("pause", () => state.length));
  if (isValidationRun()) process.exit(0);
  if (served() === before) continue;
  ours.push(ms);
  await sleep(GAP_MS);
  bare.push(timed(bareFork.exports));
}
console.log(JSON.stringify({ bytes: process.memoryUsage.rss(), ours, bare }));
