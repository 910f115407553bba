import { Damage } from "../damage.js";
import { argumentText, type Event, formatEvent, GAP, TIME, VARIABLE, writtenArguments } from "../line.js";
import type { PlaybackOrders, Start } from "../orders.js";
import { decode } from "../values.js";
import { Script } from "./script.js";
import { type Source, Tape } from "./tape.js";
import { holdLoop, takeTurn } from "./turns.js";

/** Then the event loop gets a round, in which it frees the handles that were closed. */
const TURNS_AT_ONCE = 256;

/** Stands in for the world: answers from the capture, and holds the program to it. */
export class Player extends Tape {
  readonly isLive = false;
  readonly script: Script;
  private askings = 0;
  protected readonly sources = new Map<string, Source>();

  constructor(readonly orders: PlaybackOrders) {
    super();
    this.script = new Script(orders, () => {
      this.askings = 0;
    });
  }

  get time(): number {
    return this.script.time;
  }

  get start(): Start {
    return this.script.start;
  }

  protected get isPlaying(): boolean {
    return true;
  }

  call<Result>(name: string, args: readonly unknown[], _real?: () => Result): Result {
    const { answer } = this.match(name, args);
    const value = answer && decode(answer[1]);
    if (answer?.[0] === "!") throw value;
    return value as Result;
  }

  announce(name: string, args: readonly unknown[]): void {
    this.match(name, args);
  }

  remark<Result>(subject: string, verb: string): Result | undefined {
    const name = `${subject}.${verb}`;
    return this.script.next?.name === name ? this.call(name, []) : undefined;
  }

  now(): number {
    const { script } = this;
    if (script.next?.name === TIME && this.askings++ >= Number(script.next.args[0] ?? 0)) script.take();
    return script.time;
  }

  gap(what: string): never {
    const actual = `> ${GAP}(${argumentText([what])})`;
    return this.script.refuse(this.upcoming() ?? this.script.runOut(actual), { actual });
  }

  /** Where a variable is first read has no bearing on its value, so its line may stand anywhere. */
  variable(name: string, isNodes: boolean): string | undefined {
    const { script } = this;
    const isWanted = ({ name: its, args }: Event): boolean => its === VARIABLE && args[0] === name;
    const next = this.upcoming(isWanted);
    if (next && isWanted(next)) return this.call(VARIABLE, [name]);
    const event = script.variables.get(name);
    // Node asks about colours at the first line that is printed, which an edit may have added.
    if (!event) return isNodes ? undefined : this.call(VARIABLE, [name]);
    script.addToCopy(formatEvent({ ...event, time: script.time }));
    return event.answer && String(event.answer[1]);
  }

  override end(name: string, args: readonly unknown[]): void {
    super.end(name, args);
    this.script.conclude();
  }

  open(source: Source): Source {
    this.sources.set(source.name, source);
    return source;
  }

  close(source: Source): void {
    this.sources.delete(source.name);
  }

  /** Only the capture says when. */
  arrive(): void {}

  post(source: Source): void {
    source.isReady = true;
    holdLoop(true);
  }

  onLoop(): void {
    for (let turns = 0; turns < TURNS_AT_ONCE && this.isPlaying; turns++) {
      const event = this.upcoming() ?? this.script.runOut();
      if (event.mark === ">") this.script.refuse(event, { instead: "the program waits for its next input" });
      const dot = event.name.lastIndexOf(".");
      const [subject, input] = [event.name.slice(0, Math.max(0, dot)), event.name.slice(dot + 1)];
      const source = this.sources.get(subject);
      if (!source)
        this.script.refuse(event, { instead: `the program has no ${subject || input} to hear from` });
      holdLoop(source.isReady);
      if (!source.isReady) return;
      this.deliver(source, input, event);
    }
  }

  private deliver({ name, inputs, scope }: Source, input: string, event: Event): void {
    const handle = Object.hasOwn(inputs, input) ? inputs[input] : undefined;
    if (!handle)
      this.script.damage(`${name} has no input ${input}, only ${Object.keys(inputs).join(", ")}`, true);
    const args = event.args.map((arg) => decode(arg));
    this.script.take();
    takeTurn(() => handle(...(args as never[])), scope);
  }

  /** The next event that the program must meet, or that is wanted. */
  private upcoming(isWanted?: (event: Event) => boolean): Event | undefined {
    const { script } = this;
    for (let event = script.next; event; event = script.next) {
      if (event.name === TIME) script.take();
      else if (event.name === VARIABLE && !isWanted?.(event)) script.pass();
      else return event;
    }
    return undefined;
  }

  private match(name: string, args: readonly unknown[]): Event {
    const event = this.upcoming(name === VARIABLE ? () => true : undefined);
    let text: string;
    try {
      text = argumentText(args);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      return this.gap(`${name}, where ${error.message}`);
    }
    if (!event) return this.script.runOut(`> ${name}(${text})`);
    const expected = event.mark === ">" && event.name === name ? writtenArguments(event) : undefined;
    const { moved } = this.orders;
    if (text !== expected && moved) text = text.replaceAll(moved[0], () => moved[1]);
    if (text !== expected) this.script.refuse(event, { actual: `> ${name}(${text})` });
    this.script.take(text);
    return event;
  }
}

/** For the handler of an input that makes no sense, which only a playback can meet. */
export function checked<Value>(tape: Tape, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (error instanceof Damage && tape instanceof Player) tape.script.damage(error.message);
    throw error;
  }
}
