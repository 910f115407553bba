// What users write, in YAML or as an object. docs/golden.md is the reference.
import type { SystemSpec } from "../../../generated/specs.js";
import type { Duration } from "../../base/duration.js";
import type { Size } from "../../base/size.js";

type OneOrMany<T> = T | readonly T[];
type Command = string | readonly string[];
type Regex = string | RegExp;
type PerSide<T> = T | { readonly reference?: T; readonly candidate?: T };
type Bytes = { readonly raw: string } | { readonly hex: string } | { readonly base64: string };

interface Placing {
  /** The port that it listens on whatever it is told. */
  readonly port?: number;
  /** Where it looks for its configuration whatever it is told. */
  readonly configPath?: string;
}

interface SideSpec extends Placing, Pick<SystemSpec, "image" | "env"> {
  readonly start?: Command;
  /** A file's path or, if it has several lines, its text. */
  readonly config?: string;
}

type MaskSpec =
  | Regex
  | ((
      | { readonly pattern: Regex; readonly lines?: Regex }
      | { readonly drop: Regex }
      | { readonly bytes: Regex }
    ) & {
      readonly sessions?: OneOrMany<string>;
      readonly steps?: OneOrMany<number>;
    });

interface StepSpec {
  readonly name?: string;
  readonly client?: string;
  readonly connect?: boolean;
  readonly wait?: Duration;
  readonly send?: string | Bytes;
  readonly until?:
    | string
    | RegExp
    | Bytes
    | { readonly pattern: Regex }
    | { readonly bytes: number }
    | { readonly closed: true }
    | { readonly quiet: Duration };
  readonly idle?: Duration;
  readonly drain?: true | Duration;
  readonly close?: boolean;
}

type Steps = readonly (StepSpec | "drain" | "close")[];

/** At the top, these hold for every session. */
interface Shared {
  readonly config?: PerSide<string>;
  readonly masks?: OneOrMany<MaskSpec>;
  readonly preamble?: Steps;
  readonly lineEnd?: "crlf" | "lf" | "cr" | "none";
  readonly boot?: Duration;
  readonly idle?: Duration;
  readonly quiet?: Duration;
  readonly barrier?: Duration;
  readonly timeout?: Duration;
  readonly limit?: Size;
}

interface SessionSpec extends Shared {
  readonly name: string;
  readonly args?: PerSide<Command>;
  readonly clients?: readonly (string | { readonly name: string; readonly preamble?: Steps })[];
  readonly steps: Steps;
  readonly sanity?: OneOrMany<Regex>;
  readonly exits?: number;
}

export interface GoldenSpec extends Shared, Placing {
  readonly name?: string;
  readonly reference?: Command | SideSpec;
  readonly candidate?: Command | SideSpec;
  readonly recording?: string;
  readonly sessions: readonly SessionSpec[];
}
