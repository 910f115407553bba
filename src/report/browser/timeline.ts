import type { TimelineData } from "../timeline-data.js";
import { describeChosen } from "./chosen.js";
import { find } from "./dom.js";
import { drawLanes, drawOverview, GUTTER, isProblem } from "./lanes.js";
import { placeAt, Viewport } from "./viewport.js";

const TESTS_IN_VIEW = 10;
const ZOOM_STEP = 1.6;
/** A press that moves less than this is a click. */
const DRAG_PIXELS = 4;
const KEYS: Readonly<Record<string, string>> = {
  ...{ ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last" },
  ...{
    p: "previous-failure",
    n: "next-failure",
    "-": "zoom-out",
    "+": "zoom-in",
    "=": "zoom-in",
    0: "whole",
  },
};

/** What the keys, the pointer and the buttons do to the timeline. */
export class Timeline {
  private readonly view: Viewport;
  private readonly lanes: HTMLCanvasElement;
  private readonly overview: HTMLCanvasElement;
  private chosen = 0;
  private isDue = false;

  constructor(
    private readonly card: HTMLElement,
    private readonly data: TimelineData,
  ) {
    this.view = new Viewport(Math.max(1, data.totalMs));
    this.lanes = find(card, ".lanes");
    this.overview = find(card, ".overview");
    this.listenToControls();
    this.listenToPointer();
    const failed = data.tests.findIndex(([, , , , result]) => result === "fail");
    this.zoomTo(
      failed >= 0 ? failed : Math.max(data.tests.findIndex(isProblem), Math.min(1, data.tests.length - 1)),
    );
    new ResizeObserver(() => this.draw()).observe(card);
  }

  draw(): void {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      drawOverview(this.overview, this.data, this.view);
      drawLanes(this.lanes, this.data, this.view, this.data.tests[this.chosen]);
    });
  }

  /** For a link from elsewhere on the page. */
  reveal(place: number): void {
    this.card.closest("details")?.setAttribute("open", "");
    this.zoomTo(place);
    this.card.scrollIntoView({ block: "center" });
    this.lanes.focus({ preventScroll: true });
  }

  private zoomTo(place: number): void {
    const { tests, totalMs } = this.data;
    const [at = 0, ms = 0] = tests[place] ?? [];
    this.view.centre(at + ms / 2, Math.max(2 * ms, (TESTS_IN_VIEW * totalMs) / tests.length));
    this.choose(place);
  }

  private choose(place: number): void {
    const test = this.data.tests[place];
    if (!test) return;
    const [at, ms] = test;
    this.chosen = place;
    if ((at < this.view.from || at + ms > this.view.to) && ms < this.view.span) this.view.centre(at + ms / 2);
    else if (at > this.view.to || at + ms < this.view.from) this.view.moveTo(at);
    find(this.card, ".chosen").replaceChildren(...describeChosen(test, this.data));
    this.draw();
  }

  private obey(order: string): void {
    const { view, chosen } = this;
    const { tests } = this.data;
    const [at = 0, ms = 0] = tests[chosen] ?? [];
    const pivot = at + ms > view.from && at < view.to ? at + ms / 2 : view.from + view.span / 2;
    const orders: Readonly<Record<string, () => void>> = {
      previous: () => this.choose(chosen - 1),
      next: () => this.choose(chosen + 1),
      first: () => this.choose(0),
      last: () => this.choose(tests.length - 1),
      "previous-failure": () =>
        this.choose(tests.findLastIndex((test, place) => place < chosen && isProblem(test))),
      "next-failure": () => this.choose(tests.findIndex((test, place) => place > chosen && isProblem(test))),
      "zoom-in": () => view.zoom(1 / ZOOM_STEP, pivot),
      "zoom-out": () => view.zoom(ZOOM_STEP, pivot),
      whole: () => view.centre(0, view.totalMs),
    };
    orders[order]?.();
    this.draw();
  }

  private listenToControls(): void {
    const { card, data } = this;
    for (const button of card.querySelectorAll("button")) {
      const { order = "" } = button.dataset;
      button.disabled = order.endsWith("failure") && !data.tests.some(isProblem);
      button.addEventListener("click", () => this.obey(order));
    }
    const wanted = find<HTMLInputElement>(card, "input");
    wanted.addEventListener("input", () => {
      const place = data.tests.findIndex(([, , number]) => number > 0 && number === wanted.valueAsNumber);
      if (place >= 0) this.zoomTo(place);
    });
    this.lanes.addEventListener("keydown", (event) => {
      const order = KEYS[event.key];
      if (!order || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      this.obey(order);
    });
  }

  private listenToPointer(): void {
    const { view, lanes, overview } = this;
    const shareOf = (pixels: number): number => pixels / (lanes.clientWidth - GUTTER);
    const momentOf = ({ offsetX }: MouseEvent): number => view.from + shareOf(offsetX - GUTTER) * view.span;
    let press = { x: 0, from: 0 };
    lanes.addEventListener("pointerdown", ({ clientX, pointerId }) => {
      press = { x: clientX, from: view.from };
      lanes.setPointerCapture(pointerId);
    });
    lanes.addEventListener("pointermove", ({ clientX, pointerId }) => {
      if (!lanes.hasPointerCapture(pointerId)) return;
      view.moveTo(press.from - shareOf(clientX - press.x) * view.span);
      this.draw();
    });
    lanes.addEventListener("click", (event) => {
      if (Math.abs(event.clientX - press.x) < DRAG_PIXELS)
        this.choose(placeAt(this.data.tests, momentOf(event)));
    });
    const turn = (event: WheelEvent): void => {
      // A plain turn of the wheel is left to scroll the page. A pinch comes with the Ctrl key.
      if (event.ctrlKey)
        view.zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, event.deltaY / 50)), momentOf(event));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
        view.moveTo(view.from + shareOf(event.deltaX) * view.span);
      else return;
      event.preventDefault();
      this.draw();
    };
    lanes.addEventListener("wheel", turn, { passive: false });
    for (const type of ["pointerdown", "pointermove"] as const) {
      overview.addEventListener(type, ({ buttons, offsetX }) => {
        if (buttons === 0) return;
        const at = shareOf(offsetX - GUTTER) * view.totalMs;
        view.centre(at);
        this.choose(placeAt(this.data.tests, at));
      });
    }
  }
}
