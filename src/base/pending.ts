/** Work that has begun and not yet ended. */
export class Pending {
  private readonly work = new Set<Promise<unknown>>();

  get isEmpty(): boolean {
    return this.work.size === 0;
  }

  add<T>(work: Promise<T>): Promise<T> {
    const forget = (): void => void this.work.delete(work);
    this.work.add(work);
    work.then(forget, forget);
    return work;
  }

  /** Resolves once the work that is pending now has ended, well or badly. */
  async ended(): Promise<void> {
    await Promise.allSettled(this.work);
  }
}

/** Runs work one piece at a time, in the order given. A piece that fails does not hold up the next. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<T>(work: () => Promise<T>): Promise<T> {
    const done = this.last.then(work);
    this.last = done.catch(() => {});
    return done;
  }
}

/** Runs so many pieces of work at a time, and the others in the order given as places come free. */
export class Gate {
  /** How often work has had to wait. */
  delays = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async pass<T>(work: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else {
      this.delays++;
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    try {
      return await work();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    }
  }
}
