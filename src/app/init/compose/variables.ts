// Finds where the values of variables have gone in a project, by having Compose resolve it again with tokens in their place.

import { existsSync } from "node:fs";
import { escapeRegex } from "../../../base/escape-regex.js";
import { isSecretName } from "../../../system/secret-names.js";
import type { ComposeConfig } from "./compose-config.js";
import type { References } from "./references.js";
import type { Resolved, Service } from "./service-schema.js";
import { projectSchema } from "./service-schema.js";
import type { VariableSources } from "./variable-sources.js";
import { variablesOf } from "./variable-sources.js";

/** Private characters, above those that `References` uses for its marks. */
const [FIRST_TOKEN, TOKEN] = [0xf000, /([\uf000-\uf8ff])/];
/** Guessing the values of more variables in one text could take very long. */
const MOST_GUESSED = 8;

type Services = Resolved["services"];

/** The texts of a service that reach its programs, and may hold a secret. */
function passedOn({ command, entrypoint, environment, healthcheck, build }: Service): unknown[] {
  return [
    command,
    entrypoint,
    healthcheck?.test,
    Object.values(environment ?? {}),
    Object.values(build?.args ?? {}),
  ];
}

/** Compose refuses a token where it needs a number or a path, so such variables are found by halving, and keep their values. */
function resolveWithTokens(names: readonly string[], config: ComposeConfig): Services {
  let [env, services]: [Record<string, string>, Services] = [{}, {}];
  const add = (some: readonly string[]): void => {
    const tried = {
      ...env,
      ...Object.fromEntries(
        some.map((name) => [name, String.fromCharCode(FIRST_TOKEN + names.indexOf(name))]),
      ),
    };
    const { data } = projectSchema.safeParse(config({ env: tried }).data);
    if (data) [env, services] = [tried, data.services];
    else if (some.length > 1)
      for (const half of [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]) add(half);
  };
  if (names.length > 0) add(names);
  return services;
}

export class VariableTracer {
  private readonly names: readonly string[];
  private readonly tokenized: Services;

  /** `unset` names the variables that Compose has found no value for. */
  constructor(
    services: Services,
    config: ComposeConfig,
    unset: readonly string[],
    private readonly sources: VariableSources,
    private readonly references: References,
  ) {
    const texts = Object.values(services).map(passedOn).flat(2).join("\n");
    this.names = sources.namesIn(texts).filter((name) => !unset.includes(name));
    this.tokenized = resolveWithTokens(this.names, config);
  }

  /** The service with a mark for each value of a variable. Without `envFiles`, it is not known whether it has any. */
  mark(name: string, real: Service, envFiles: readonly string[] | undefined): Service {
    const { command, entrypoint, healthcheck, build, environment } = this.tokenized[name] ?? {};
    const ofFiles = (envFiles ?? []).filter(existsSync).flatMap(variablesOf);
    const markVariable = (key: string, value: string): string => {
      const given = ofFiles.findLast((one) => one.name === key);
      if (given?.value === value) return this.references.markOf({ ...given, isOfService: true });
      const traced = this.markText(value, environment?.[key]);
      const mayBeOfAFile = envFiles ? envFiles.length > 0 : isSecretName(key);
      return traced === value && mayBeOfAFile && !this.sources.isWritten(value)
        ? this.references.markOf({ name: key, value })
        : traced;
    };
    const marked = (values: Service["environment"], markValue: typeof markVariable): Service["environment"] =>
      Object.fromEntries(
        Object.entries(values ?? {}).map(([key, value]) => [key, value && markValue(key, value)]),
      );
    return {
      ...{ ...real, environment: marked(real.environment, markVariable) },
      command: real.command && this.markWords(real.command, command),
      entrypoint: real.entrypoint && this.markWords(real.entrypoint, entrypoint),
      healthcheck: {
        ...real.healthcheck,
        test: real.healthcheck?.test && this.markWords(real.healthcheck.test, healthcheck?.test),
      },
      build: real.build && {
        ...real.build,
        args: marked(real.build.args, (key, value) => this.markText(value, build?.args?.[key])),
      },
    };
  }

  private markText(real: string, tokenized: string | undefined): string {
    return this.markWords([real], tokenized ? [tokenized] : undefined).join("");
  }

  private markWords(real: string[], tokenized: string[] | null | undefined): string[] {
    if (!tokenized?.some((word) => TOKEN.test(word))) return real;
    const traced = tokenized.map((word, at) => this.trace(real[at] ?? "", word));
    if (traced.length === real.length && traced.every((word) => word !== undefined)) return traced;
    // Compose has split a value into several words, which no setting can stand for.
    const names = tokenized.flatMap((word) =>
      word.split(TOKEN).flatMap((part, at) => (at % 2 ? this.nameOf(part) : [])),
    );
    const isSecret = names.some(isSecretName);
    for (const name of names) this.references.noteSplit(name, isSecret);
    const markOf = (name: string): string =>
      this.references.markOf(this.sources.named(name)[0] ?? { name, value: "" });
    return isSecret
      ? tokenized.map((word) => word.replace(RegExp(TOKEN, "g"), (token) => markOf(this.nameOf(token))))
      : real;
  }

  /** Reads off what each token stands for in the real text. Nothing, if the two do not fit. */
  private trace(real: string, tokenized: string): string | undefined {
    const parts = tokenized.split(TOKEN);
    const valuesOf = (token: string): string => {
      const known = this.sources.named(this.nameOf(token)).map(({ value }) => escapeRegex(value));
      return `(${[...known, ...(known.length === 0 || parts.length <= 2 * MOST_GUESSED ? ["[^]*?"] : [])].join("|")})`;
    };
    const found = RegExp(
      `^${parts.map((part, at) => (at % 2 ? valuesOf(part) : escapeRegex(part))).join("")}$`,
    ).exec(real);
    const markOf = (name: string, value: string): string => {
      const source = this.sources.named(name).find((one) => one.value === value);
      return value && (source || !this.sources.isWritten(value))
        ? this.references.markOf(source ?? { name, value })
        : value;
    };
    return found
      ? parts
          .map((part, at) => (at % 2 ? markOf(this.nameOf(part), found[(at + 1) / 2] ?? "") : part))
          .join("")
      : undefined;
  }

  private nameOf(token: string): string {
    return this.names[token.charCodeAt(0) - FIRST_TOKEN] ?? "";
  }
}
