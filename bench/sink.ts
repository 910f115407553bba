// A program of its own: the log path of a run, with no cluster. It receives, parses, writes cluster.log,
// looks for the default Oh Darns, and counts the lines that match the benchmark's patterns.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { createServer } from "node:net";
import { LogIntake } from "../src/cluster/log-intake.js";
import { LogFile } from "../src/log/log-file.js";
import { DEFAULT_OH_DARN } from "../src/log/oh-darn.js";
import { OhDarnTally } from "../src/log/oh-darn-tally.js";
import { PatternSet } from "../src/log/pattern-set.js";
import { LogStore } from "../src/log/store.js";
import { patterns } from "./corpus.js";

const [out = "", patternCount, lines] = process.argv.slice(2);
const fail = (error: unknown): never => {
  throw error;
};
const store = new LogStore(fail);
const file = new LogFile(out, fail);
const ohDarns = new OhDarnTally(DEFAULT_OH_DARN, []);
const set = new PatternSet(patterns(Number(patternCount)).map((source) => ({ regex: new RegExp(source) })));
const last = Number(lines);
let matched = 0;
store.subscribe((record) => file.record(record));
store.subscribe((record) => ohDarns.read(record));
store.subscribe((record) => {
  if (set.matching(record).length > 0) matched++;
  if (record.seq !== last) return;
  file.close();
  console.log(JSON.stringify({ matched, peakMb: process.resourceUsage().maxRSS / 1024 }));
  process.exit();
});

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
new LogIntake(server, "bench", store, {
  named: () => undefined,
  at: (_, host = "") => ({ name: host, life: 1 }),
});
console.log((server.address() as AddressInfo).port);
