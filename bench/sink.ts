// A program of its own: the log path of a run, with no cluster. It receives, parses, writes cluster.log,
// and counts the lines that match the benchmark's patterns, as Oh Darns.

import { once } from "node:events";
import { openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { LogIntake } from "../src/cluster/log-intake.js";
import { LineWriter, writeFully } from "../src/log/line-writer.js";
import { ohDarnPatterns } from "../src/log/oh-darn/rules.js";
import { OhDarnTally } from "../src/log/oh-darn/tally.js";
import { LogStore } from "../src/log/store.js";
import { patterns } from "./corpus.js";

const [out = "", patternCount, lines] = process.argv.slice(2);
const fail = (error: unknown): never => {
  throw error;
};
const store = new LogStore(fail);
const fd = openSync(out, "a");
const file = new LineWriter((bytes) => writeFully(fd, bytes, fail));
const ohDarns = new OhDarnTally(
  ohDarnPatterns(
    patterns(Number(patternCount)).map((source) => ({ regex: new RegExp(source) })),
    true,
  ),
  [],
  (line) => store.before(line),
);
const last = Number(lines);
store.subscribe((record) => file.record(record));
store.subscribe((record) => ohDarns.read(record));
store.subscribe((record) => {
  if (record.seq !== last) return;
  file.flush();
  console.log(JSON.stringify({ matched: ohDarns.count, peakMb: process.resourceUsage().maxRSS / 1024 }));
  process.exit();
});

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
new LogIntake(
  server,
  "bench",
  store,
  {
    named: () => undefined,
    at: (_, host = "") => ({ name: host, life: 1 }),
  },
  fail,
);
console.log((server.address() as AddressInfo).port);
