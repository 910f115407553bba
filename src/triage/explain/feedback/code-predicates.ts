// Gives the counters of all builds their numbers in one ranking, and says what those stand for.
import { countBefore } from "../../../base/bisect.js";
import { NumberSet } from "../number-set.js";
import { EVERYWHERE, type Family, type Predicate, type Ranked, type Score } from "../ranking.js";
import { readBuild } from "./folder.js";
import { checkFit, Damage } from "./schema.js";
import { type Build, KINDS, type Report, type Scheme, type Site, widthOf, wordsFor } from "./sites.js";

/** A condition that the program itself tests says most, and a comparison that nobody wrote says least. */
const FAVOUR: Readonly<Record<Scheme, number>> = { branches: 1, returns: 0.97, "scalar-pairs": 0.9 };
const MOST_ALIKE_SHOWN = 3;

export interface CodePlace {
  readonly file: string;
  readonly line: number;
  /** Completes "when". */
  readonly predicate: string;
  /** The text of that line. */
  readonly source: string;
}

export interface CodeCause extends CodePlace, Omit<Score, "predicate"> {
  /** Predicates on other lines that go with the same failures. */
  readonly alike: readonly CodePlace[];
}

interface Numbered {
  readonly first: number;
  /** For each of its counters, whether any report has it. */
  readonly wasHeld: Uint8Array;
}

export class CodePredicates {
  readonly all: Predicate[] = [];
  private readonly builds = new Map<string, Numbered | Damage>();
  private readonly sites: { readonly first: number; readonly site: Site; readonly build: Build }[] = [];
  private readonly families = new Map<Scheme, Family>();
  private lastSite = EVERYWHERE;

  /** The predicates that were true in a report of this folder. */
  heldIn({ counts }: Report, folder: string): NumberSet {
    const parts = Object.entries(counts).map(([id, counted]) => {
      const build = this.numbered(folder, id);
      checkFit(id, counted, build.wasHeld.length);
      return { ...build, counted };
    });
    const held: number[] = [];
    for (const { first, wasHeld, counted } of parts.sort((a, b) => a.first - b.first))
      for (let at = 0; at < counted.length; at += 2) {
        const counter = counted[at] ?? 0;
        held.push(first + counter);
        const family = wasHeld[counter] ? undefined : this.all[first + counter]?.family;
        if (family) family.size++;
        wasHeld[counter] = 1;
      }
    return new NumberSet(held);
  }

  causeOf({ predicate, alike, ...score }: Ranked): CodeCause {
    const own = this.placeOf(predicate);
    const places = [own, ...alike.map((one) => this.placeOf(one))];
    const apart = places.filter(
      (one, at) => at === places.findIndex(({ file, line }) => file === one.file && line === one.line),
    );
    return { ...score, ...own, alike: apart.slice(1, 1 + MOST_ALIKE_SHOWN) };
  }

  private placeOf(predicate: number): CodePlace {
    const found = this.sites[countBefore(this.sites, ({ first }) => first <= predicate) - 1];
    if (!found) throw new RangeError(`there is no predicate ${predicate}`);
    const { first, site, build } = found;
    const { file = "", lines = {} } = build.sources[site.source] ?? {};
    const source = lines[site.line] ?? site.text;
    return { file, line: site.line, predicate: wordsFor(site, predicate - first), source };
  }

  private numbered(folder: string, id: string): Numbered {
    // What one folder lacks, another may have.
    const known = this.builds.get(id) ?? this.builds.get(`${folder} ${id}`);
    if (known instanceof Damage) throw known;
    try {
      const build = known ?? this.number(readBuild(folder, id));
      this.builds.set(id, build);
      return build;
    } catch (error) {
      if (error instanceof Damage) this.builds.set(`${folder} ${id}`, error);
      throw error;
    }
  }

  private number(build: Build): Numbered {
    const first = this.all.length;
    for (const site of build.sites) {
      const { scheme, outcomes } = KINDS[site.kind];
      const family = this.families.get(scheme) ?? { size: 0, favour: FAVOUR[scheme] };
      this.families.set(scheme, family);
      this.sites.push({ first: this.all.length, site, build });
      // Each comparison of a pair is a site of its own, as it is seen only if the types agree.
      for (let counter = 0; counter < widthOf(site); counter += outcomes.length)
        this.all.push(
          ...Array<Predicate>(outcomes.length).fill({
            site: ++this.lastSite,
            family,
            isSymptom: site.isCheck,
          }),
        );
    }
    return { first, wasHeld: new Uint8Array(this.all.length - first) };
  }
}
