// A snapshot is often asked for in a loop. If each lap branched, no validation would ever get past the last one.
import { AsyncLocalStorage, createHook } from "node:async_hooks";

/** Tells the work of later laps from that of the first, which may still be under way beside them. */
export class Laps {
  private readonly storage = new AsyncLocalStorage<boolean>();
  private readonly laterTimers = new WeakSet<object>();

  constructor() {
    this.storage.enterWith(false);
    const init = (_id: number, type: string, _trigger: number, resource: object): void => {
      if (type === "Timeout" && this.isLater) this.laterTimers.add(resource);
    };
    createHook({ init }).enable();
  }

  get isLater(): boolean {
    return this.storage.getStore() === true;
  }

  beginAnother(): void {
    this.storage.enterWith(true);
  }

  isOfFirst(timer: object): boolean {
    return !this.laterTimers.has(timer);
  }
}
