/** Whoever waits for `init`: they hear what it is doing, and can interrupt it. */
export interface Onlooker {
  readonly signal: AbortSignal;
  onProgress(text: string): void;
}
