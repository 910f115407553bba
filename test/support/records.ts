import { LogStore } from "../../src/log/store.js";

export const SEEDED = { seed: 20_240_229, numRuns: 300 };

export function fields(message, more = {}) {
  return { node: "n1", life: 1, stream: "stdout", app: undefined, severity: 6, message, ...more };
}

export function record(message, more = {}) {
  return { seq: 1, time: 0, ...fields(message, more) };
}

export function expecting(...sources) {
  return sources.map((source) => ({ patterns: [{ regex: new RegExp(source) }] }));
}

export function storeWithWriter() {
  const store = new LogStore();
  return { store, write: (message, more) => store.append(fields(message, more)) };
}
