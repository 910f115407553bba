/** Paints on a canvas in the page's colours and at the screen's density. */
export class Brush {
  readonly width: number;
  private readonly context: CanvasRenderingContext2D;
  private readonly style: CSSStyleDeclaration;
  private readonly colours = new Map<string, string>();
  private present = "";

  constructor(
    canvas: HTMLCanvasElement,
    readonly height: number,
  ) {
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, height * devicePixelRatio];
    this.style = getComputedStyle(canvas);
    this.context = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `11px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
  }

  box(colour: string, x: number, y: number, width: number, height: number): void {
    this.dip(colour);
    this.context.fillRect(x, y, width, height);
  }

  clear(x: number, width: number): void {
    this.context.clearRect(x, 0, width, this.height);
  }

  frame(colour: string, x: number, y: number, width: number, height: number, thickness = 1): void {
    for (const edge of [y, y + height - thickness]) this.box(colour, x, edge, width, thickness);
    for (const edge of [x, x + width - thickness]) this.box(colour, edge, y, thickness, height);
  }

  /** Writes the first of these texts that fits, if any does. */
  label(
    colour: string,
    texts: readonly string[],
    x: number,
    y: number,
    room = Number.POSITIVE_INFINITY,
  ): void {
    const text = room > 8 ? texts.find((one) => this.context.measureText(one).width <= room) : undefined;
    this.dip(colour);
    if (text) this.context.fillText(text, x, y);
  }

  /** A colour is the name of one of the page's variables. */
  private dip(name: string): void {
    if (name === this.present) return;
    const colour = this.colours.get(name) ?? this.style.getPropertyValue(`--${name.replace(" ", "-")}`);
    this.colours.set(name, colour);
    this.context.fillStyle = colour;
    this.present = name;
  }
}
