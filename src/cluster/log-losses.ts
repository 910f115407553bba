/** Evidence that went missing. While any is, a run cannot be green. */
export class LogLosses {
  private readonly told = new Set<string>();
  private readonly entries = new Set<string>();
  private untold: string[] = [];

  /** A node has had a file for this entry of its `logFiles`. */
  found(node: string, entry: number): void {
    this.entries.add(`${node} ${entry}`);
  }

  hasFound(node: string, entry: number): boolean {
    return this.entries.has(`${node} ${entry}`);
  }

  /** Each loss is reported once. */
  add(text: string): void {
    if (!this.told.has(text)) this.untold.push(text);
    this.told.add(text);
  }

  take(): string[] {
    const { untold } = this;
    this.untold = [];
    return untold;
  }
}
