/** Lets so many calls be under way at once, and the others wait their turn. */
export class CallQueue {
  private readonly waiting: (() => void)[] = [];
  private underWay = 0;

  /** A call that hangs gives up its place after `patienceMs`. */
  constructor(
    private readonly most: number,
    private readonly patienceMs: number,
  ) {}

  /** `start` gets a function to call when it has ended. */
  add(start: (ended: () => void) => void): void {
    this.waiting.push(() => {
      let hasEnded = false;
      const ended = (): void => {
        if (hasEnded) return;
        hasEnded = true;
        clearTimeout(timer);
        this.underWay--;
        this.advance();
      };
      const timer = setTimeout(ended, this.patienceMs).unref();
      this.underWay++;
      start(ended);
    });
    this.advance();
  }

  private advance(): void {
    if (this.underWay < this.most) this.waiting.shift()?.();
  }
}
