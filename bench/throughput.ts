import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { sleep } from "../src/base/deadline.js";
import { startProgram } from "./measure.js";

const READ_BYTES = 1024 * 1024;
const GIVE_UP_MS = 300_000;

export interface Ingestion {
  readonly seconds: number;
  readonly matched: number;
  readonly peakMb: number;
}

/** Sends a file so many times over, on one connection. */
function send(port: number, file: string, times: number, last = ""): Promise<void> {
  const chunks = async function* (): AsyncGenerator<Buffer | string> {
    for (let sent = 0; sent < times; sent++) yield* createReadStream(file, { highWaterMark: READ_BYTES });
    yield last;
  };
  return pipeline(chunks, connect(port, "127.0.0.1"));
}

async function until(condition: () => boolean, what: string): Promise<void> {
  for (const deadline = performance.now() + GIVE_UP_MS; !condition(); await sleep(5)) {
    if (performance.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

/** From the first byte sent until the last line has been matched and written. */
export async function ingest(
  folder: string,
  frames: string,
  lines: number,
  patternCount: number,
  times = 1,
): Promise<Ingestion> {
  const out = join(folder, "cluster.log");
  const { nextLine } = startProgram("sink.js", [out, `${patternCount}`, `${lines * times}`]);
  const port = Number(await nextLine());
  const startedAt = performance.now();
  const [result] = await Promise.all([nextLine(), send(port, frames, times)]);
  const seconds = (performance.now() - startedAt) / 1000;
  rmSync(out);
  return { seconds, ...JSON.parse(result) };
}

/** The seconds that rsyslog, as it comes, takes to write the same lines to a file. */
export async function ingestWithRsyslog(folder: string, frames: string): Promise<number> {
  const [config = "", portFile = "", out = "", done = ""] = ["conf", "port", "log", "done"].map((name) =>
    join(folder, `rsyslog.${name}`),
  );
  writeFileSync(
    config,
    `module(load="imtcp")
    input(type="imtcp" address="127.0.0.1" port="0" listenPortFileName="${portFile}")
    action(type="omfile" file="${out}")
    if $syslogfacility == 23 then action(type="omfile" file="${done}")`,
  );
  const rsyslog = spawn("rsyslogd", ["-n", "-iNONE", "-f", config], { stdio: "ignore" });
  await once(rsyslog, "spawn");
  try {
    await until(() => existsSync(portFile) && readFileSync(portFile).length > 0, "rsyslog to listen");
    const startedAt = performance.now();
    await send(Number(readFileSync(portFile, "utf8")), frames, 1, "<190>1 - h bench - - - the end\n");
    await until(() => existsSync(done), "rsyslog to write");
    return (performance.now() - startedAt) / 1000;
  } finally {
    rsyslog.kill();
    await once(rsyslog, "exit");
    for (const file of [portFile, out, done]) rmSync(file, { force: true });
  }
}
