import { printable } from "../../base/printable.js";
import { gistOf } from "./message-template.js";

const READ_CHARS = 600;
const MOST_TEMPLATES = 5000;
/** A word that takes so many values, with all around it the same, is a name that has no digit. */
const MOST_VARIANTS = 8;

/** Sorts messages into templates, and numbers those from 0. */
export class TemplateMiner {
  readonly templates: string[] = [];
  private readonly ids = new Map<string, number>();
  /** For a template with one more word masked, how many templates it stands for. */
  private readonly variants = new Map<string, number>();

  /** Nothing, for a new kind of line once there are too many kinds. */
  idOf(message: string): number | undefined {
    const gist = gistOf(printable(message.slice(0, READ_CHARS)));
    const known = this.ids.get(gist);
    if (known !== undefined) return known;
    const words = gist.split(" ");
    // With fewer words, too little would be left of it.
    const wider = words.length < 3 ? [] : words.map((_, at) => words.with(at, "*").join(" "));
    const template = wider.find((one) => (this.variants.get(one) ?? 0) >= MOST_VARIANTS) ?? gist;
    const id = this.ids.get(template);
    if (id !== undefined || this.templates.length === MOST_TEMPLATES) return id;
    if (template === gist) for (const one of wider) this.variants.set(one, (this.variants.get(one) ?? 0) + 1);
    this.ids.set(template, this.templates.length);
    return this.templates.push(template) - 1;
  }
}
