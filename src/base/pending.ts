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
