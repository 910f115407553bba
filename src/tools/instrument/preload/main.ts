// Loaded with `--require` into each thread of the program. The build makes one file of it, which needs only Node.
import { randomBytes } from "node:crypto";
import { getEnvironmentData, isMainThread, setEnvironmentData, Worker } from "node:worker_threads";
import { messageOf } from "../../../base/errors.js";
import { Countdown, xorshift } from "../countdown.js";
import { ORDERS_VARIABLE, type Orders } from "../orders.js";
import { declare, keepFunctionTexts } from "./globals.js";
import * as hooks from "./hooks.js";
import { Instrumenter } from "./instrumenter.js";
import { type Memory, newMemory } from "./memory.js";
import { probesFor } from "./probes.js";
import { Spool } from "./spool.js";
import { runWriter, writeAtEnd } from "./writer.js";

/** What a thread gets from the one that starts it. */
interface Inheritance {
  readonly orders: Orders;
  readonly memory: Memory;
  readonly name: string;
  /** Set for the two threads that are ours. */
  readonly job?: "scribe" | "hooks";
}

function startFor(job: Inheritance["job"], inheritance: Inheritance, start: () => void): void {
  setEnvironmentData(ORDERS_VARIABLE, { ...inheritance, job });
  try {
    start();
  } finally {
    setEnvironmentData(ORDERS_VARIABLE, inheritance);
  }
}

function startWriter(spool: Spool): void {
  // With streams of its own, it does not make the program's come into being early.
  new Worker(__filename, { env: {}, execArgv: [], stdout: true, stderr: true })
    .on("error", (error) => spool.note(`counts are written only at exit: ${messageOf(error)}`))
    .unref();
}

function install(inheritance: Inheritance, spool: Spool): void {
  const { orders, memory, job } = inheritance;
  const instrumenter = new Instrumenter(orders, memory, spool);
  const countdown = new Countdown(orders.sample, xorshift(randomBytes(4).readInt32LE()));
  const nextLoadHook = hooks.loadHooks(instrumenter);
  declare({ ...probesFor(memory.counters, countdown), nextLoadHook }, memory.counters);
  if (job === "hooks") {
    hooks.skipOtherPreloads();
    return;
  }
  keepFunctionTexts();
  hooks.hookCommonJs(instrumenter);
  if (isMainThread) {
    writeAtEnd(memory, spool);
    startFor("scribe", inheritance, () => startWriter(spool));
  }
  if (hooks.hasThreadHooks) hooks.hookModulesInThread(instrumenter);
  else if (isMainThread) startFor("hooks", inheritance, hooks.hookModulesFromAfar);
}

function inherited(): Inheritance | undefined {
  if (!isMainThread) return getEnvironmentData(ORDERS_VARIABLE) as Inheritance | undefined;
  const given = process.env[ORDERS_VARIABLE];
  // Where one command runs within another, two copies of this file may be loaded.
  if (!given || getEnvironmentData(ORDERS_VARIABLE)) return undefined;
  return { orders: JSON.parse(given), memory: newMemory(), name: randomBytes(6).toString("hex") };
}

const inheritance = inherited();
if (inheritance) {
  const spool = new Spool(inheritance.orders, inheritance.name);
  try {
    if (inheritance.job === "scribe") runWriter(inheritance.memory, spool);
    else install(inheritance, spool);
  } catch (error) {
    spool.note(`a process of Node ${process.version} is not fully instrumented: ${messageOf(error)}`);
  }
}
