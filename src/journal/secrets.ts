// Keeps the secrets that a system is given out of the run's folder, whichever way they would get there.

import { Transform } from "node:stream";
import { isBuild } from "../backends/backend.js";
import { fillText } from "../base/template.js";
import { isSecretName, isTrivial, WITHHELD } from "../system/secret-names.js";
import type { System } from "../system/system.js";

/** In a URL or a connection string. */
const INNER_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@|(?:password|pwd|secret|token)=([^\s&;]+)/gi;
const LEAST_CHARS = 4;
const CUT = "...";
/** A password such as `postgres` is also a word of the log, which would be unreadable without it. */
const COMMON_WORD = /^[a-z]{1,8}$/;
/** The keys under which events hold text that came from nodes. */
const TEXT_KEYS = new Set([
  ...["message", "details", "detail", "text", "reason", "line", "lines", "templates", "expected"],
  ...["lastWords", "signature", "pattern", "call", "facts", "gaps"],
]);

function longestFirst(values: readonly string[]): string[] {
  return [...new Set(values)]
    .filter(({ length }) => length >= LEAST_CHARS)
    .sort((a, b) => b.length - a.length);
}

function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export class Secrets {
  /** Each as it is, as JSON has it, and line by line. */
  private readonly values: readonly string[];
  /** What a core file must not hold beside those: the node's variables and the settings that are withheld. */
  private readonly inMemory: readonly string[];

  constructor({
    roles,
    setup,
    settings,
    withheld,
    settingVariables,
  }: Pick<System, "roles" | "setup" | "settings" | "withheld" | "settingVariables">) {
    // What differs from node to node is no part of a secret, and splits a value into its fixed pieces.
    const fill = (template: string): string => fillText(template, (name) => settings[name] ?? "\n");
    const releases = [...roles, ...roles.flatMap(({ upgrade }) => upgrade ?? []), ...setup];
    const builds = releases.flatMap(({ image }) => (isBuild(image) ? image : []));
    const variables = [
      ...releases.flatMap(({ env }) =>
        Object.entries(env).map(([name, value]) => [name, fill(value)] as const),
      ),
      ...roles.flatMap(({ passEnv }) => passEnv.map((name) => [name, process.env[name] ?? ""] as const)),
      ...builds.flatMap(({ args = {} }) => Object.entries(args)),
      ...builds.flatMap(({ secrets = {} }) =>
        Object.values(secrets).map((value) => ["SECRET", value] as const),
      ),
    ];
    const read = Object.entries(settingVariables).map(([key, name]) => [name, settings[key] ?? ""] as const);
    const secrets = [...variables, ...Object.entries(settings), ...read].flatMap(([name, value]) => [
      ...(isSecretName(name) && !value.startsWith("/") ? value.split("\n") : []),
      ...[...value.matchAll(INNER_PASSWORD)].map(([, inUrl, inPair = ""]) => inUrl ?? inPair),
    ]);
    const telling = secrets.filter((value) => !isTrivial(value) && !COMMON_WORD.test(value));
    this.values = longestFirst(telling.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]));
    this.inMemory = longestFirst([
      ...secrets,
      ...withheld.map((name) => settings[name] ?? ""),
      ...variables.flatMap(([name, value]) => `${name}=${value}`.split("\n")),
    ]);
  }

  inText(text: string): string {
    const whole = this.values.reduce((rest, value) => rest.replaceAll(value, WITHHELD), text);
    if (this.values.length === 0 || !whole.includes(CUT)) return whole;
    const pieces = whole.split(CUT);
    return pieces.map((piece, at) => (at < pieces.length - 1 ? this.atEnd(piece) : piece)).join(CUT);
  }

  /** An excerpt may end in the middle of a secret. */
  private atEnd(text: string): string {
    for (const value of this.values)
      for (let length = Math.min(value.length, text.length); length >= LEAST_CHARS; length--)
        if (text.endsWith(value.slice(0, length))) return text.slice(0, -length) + WITHHELD;
    return text;
  }

  /** For whole lines. */
  inBytes(bytes: Buffer): Buffer {
    const found = this.values.filter((value) => bytes.includes(value));
    if (found.length === 0) return bytes;
    return Buffer.from(
      found.reduce((rest, value) => rest.replaceAll(asBytes(value), WITHHELD), bytes.toString("latin1")),
      "latin1",
    );
  }

  /** Without `isAllText`, only what came from nodes is changed, so that names and paths keep their meaning. */
  inData<T>(data: T, isAllText = false): T {
    if (this.values.length === 0) return data;
    if (typeof data === "string") return (isAllText ? this.inText(data) : data) as T;
    if (Array.isArray(data)) return data.map((item) => this.inData(item, isAllText)) as T;
    if (typeof data !== "object" || data === null || Object.getPrototypeOf(data) !== Object.prototype)
      return data;
    const entries = Object.entries(data).map(([key, value]) => [
      key,
      this.inData(value, isAllText || TEXT_KEYS.has(key)),
    ]);
    return Object.fromEntries(entries);
  }

  /** Overwrites each with as many stars, so that a binary file stays whole. */
  inFile(isCore: boolean): Transform {
    const needles = (isCore ? this.inMemory : this.values).map((value) => Buffer.from(value));
    const heldBytes = Math.max(0, ...needles.map(({ length }) => length - 1));
    let held = Buffer.alloc(0);
    return new Transform({
      transform(chunk: Buffer, _, done) {
        const bytes = Buffer.concat([held, chunk]);
        const places = needles.flatMap((needle) => {
          const found: [number, number][] = [];
          for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + needle.length))
            found.push([at, at + needle.length]);
          return found;
        });
        for (const [from, to] of places) bytes.fill("*", from, to);
        const end = Math.max(0, bytes.length - heldBytes);
        held = bytes.subarray(end);
        done(null, bytes.subarray(0, end));
      },
      flush: (done) => done(null, held),
    });
  }
}

export const NO_SECRETS = new Secrets({
  roles: [],
  setup: [],
  settings: {},
  withheld: [],
  settingVariables: {},
});
