import { LogRecord } from "../../src/log/record.js";
import { LogStore } from "../../src/log/store.js";

export const SEEDED = { seed: 20_240_229, numRuns: 300 };
const ORIGIN = { node: "n1", life: 1, stream: "stdout", app: undefined, severity: 6 };

export function record(message, more = {}) {
  return new LogRecord(1, 0, { ...ORIGIN, ...more }, Buffer.from(message));
}

export function expecting(...sources) {
  return sources.map((source) => ({ patterns: [{ regex: new RegExp(source) }] }));
}

export function storeWithWriter() {
  const store = new LogStore((error) => {
    throw error;
  });
  return { store, write: (message, more) => store.append({ ...ORIGIN, ...more }, Buffer.from(message)) };
}
