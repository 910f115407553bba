/** Whoever waits for `init`: they hear what it is doing, and can interrupt it. */
export interface ProgressListener {
  readonly signal: AbortSignal;
  onProgress(text: string): void;
}
