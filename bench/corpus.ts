// The benchmarks' input: a real Pacemaker cluster's log, with its names and numbers varied, and patterns for it.
import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import seedrandom from "seedrandom";
import { Framer } from "../src/log/syslog/framer.js";
import { parseHeader } from "../src/log/syslog/parser.js";

const NODES = 100;
const BATCH_LINES = 10_000;

export interface Corpus {
  /** The lines as octet-counted RFC 5424 frames, as the cluster's rsyslog sent them. */
  readonly frames: string;
  /** The same lines as a log file has them. */
  readonly text: string;
}

export function writeCorpus(capture: string, lines: number, corpus: Corpus): void {
  const originals: { severity: number; app: string; message: string }[] = [];
  new Framer((bytes, from, to) => {
    const { severity = 6, app = "-", start = from } = parseHeader(bytes, from, to) ?? {};
    originals.push({ severity, app, message: bytes.toString("latin1", start, to).trim() });
  }).push(readFileSync(capture));
  const random = seedrandom("corpus");
  const upTo = (most: number): number => 1 + Math.floor(random() * most);
  const [frames, text] = [openSync(corpus.frames, "w"), openSync(corpus.text, "w")];
  for (let done = 0; done < lines; done += BATCH_LINES) {
    const batch = Array.from({ length: Math.min(BATCH_LINES, lines - done) }, (_, at) => {
      const { severity = 6, app, message = "" } = originals[(done + at) % originals.length] ?? {};
      const varied = message.replace(
        /\b([nr]?)(\d+)\b/g,
        (_, letter, digits) => letter + upTo(letter ? NODES : 10 ** digits.length - 1),
      );
      const time = `${new Date(1.8e12 + done + at).toISOString().slice(0, -1)}000+00:00`;
      const [host, pid] = [`n${upTo(NODES)}`, upTo(30_000)];
      const frame = `<${24 + severity}>1 ${time} ${host} ${app} ${pid} - -  ${varied}\n`;
      return [`${frame.length} ${frame}`, `${time} ${host} ${app}[${pid}]: ${varied}\n`];
    });
    writeSync(frames, batch.map(([frame]) => frame).join(""), null, "latin1");
    writeSync(text, batch.map(([, line]) => line).join(""), null, "latin1");
  }
  closeSync(frames);
  closeSync(text);
}

/** Twenty shapes. Some match often, some never; a quarter have no literal longer than three characters. */
const SHAPES: readonly ((k: number) => string)[] = [
  (k) => `Node n${k} state is now lost`,
  (k) => `Node n${k} state is now (member|online)\\b`,
  (k) => `Result of (start|stop) operation for r${k} on n\\d+: ok`,
  (k) => `Result of \\w+ operation for r${k} on \\S+: (error|Timed Out)`,
  (k) => `State transition S_\\w+ -> S_(RECOVERY|HALT|TERMINATE)_${k}`,
  (k) => `Requesting local execution of .* for r${k} on n${k}$`,
  (k) => `Initiating (start|monitor) operation r${k}_[a-z]+_\\d+`,
  (k) => `Transition \\d+ \\(Complete=${k}, Pending=[1-9]\\d{2}`,
  (k) => `A new membership \\(\\d+\\.[0-9a-f]+\\) was formed\\. Members (left|joined): ${k} ${k}`,
  (k) => `host: ${k} has no active links for \\d+`,
  (k) => `Peer n${k} was (not )?terminated \\((reboot|off)\\) by`,
  (k) => `(error|crit): .*n${k}\\b`,
  (k) => `[Ff]enc(e|ing) .* n${k} (failed|timed out)`,
  (k) => `Purged \\d+ peers? with id=${k}\\d{2}`,
  (k) => `(segfault|core dumped|assertion failed) in worker ${k}`,
  (k) => `\\b10\\.\\d+\\.\\d+\\.${k}:\\d{4,5}\\b`,
  (k) => `\\b[0-9a-f]{8}-[0-9a-f]{4}-${k}[0-9a-f]{2}`,
  (k) => `\\b${k}\\d{3,} ?(ms|us)\\b`,
  (k) => `rc=-?${k}[0-9]\\b`,
  (k) => `\\b[A-Z]{3,}_[A-Z]+=${k}\\b`,
];

export function patterns(count: number): string[] {
  return Array.from(
    { length: count },
    (_, at) => SHAPES[at % SHAPES.length]?.(1 + Math.floor(at / SHAPES.length)) ?? "",
  );
}
