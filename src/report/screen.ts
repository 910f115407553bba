import picocolors from "picocolors";

const REDRAW_MS = 250;
const CLEAR_LINE = "\r\x1b[2K";

export interface Output {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

/** Lines that scroll, with a status line under them on a terminal. Piped, it writes plain lines only. */
export class Screen {
  readonly colours: ReturnType<typeof picocolors.createColors>;
  private readonly isLive: boolean;
  private status: (() => string) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly output: Output) {
    this.isLive = output.isTTY === true && process.env.TERM !== "dumb";
    this.colours = picocolors.createColors(this.isLive && !process.env.NO_COLOR);
  }

  print(...lines: readonly string[]): void {
    this.output.write(
      (this.status ? CLEAR_LINE : "") + lines.map((line) => `${line}\n`).join("") + this.statusLine(),
    );
  }

  /** Keeps a status line up to date or, given nothing, removes it. */
  show(status: (() => string) | undefined): void {
    if (!this.isLive) return;
    clearInterval(this.timer);
    this.status = status;
    const redraw = (): unknown => this.output.write(CLEAR_LINE + this.statusLine());
    redraw();
    if (status) this.timer = setInterval(redraw, REDRAW_MS).unref();
  }

  /** Cut to the terminal's width, since a line that wraps cannot be cleared. */
  private statusLine(): string {
    return this.status ? this.colours.dim(this.status().slice(0, (this.output.columns || 80) - 1)) : "";
  }
}
