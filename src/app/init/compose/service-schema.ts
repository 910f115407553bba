// The keys of a Compose service that bear on a description, each in its one long form.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { parseDuration } from "../../../base/duration.js";
import { complain, either, isMap, listOf, shorthand } from "../../../base/schema/shapes.js";
import { flag, oneOf, text, wholeNumber, words } from "../../../base/schema/values.js";
import { MAX_NODES } from "../../../system/schema/role.js";
import { splitWords } from "./command-words.js";

const CONDITIONS = ["service_started", "service_healthy", "service_completed_successfully"] as const;

const commandWords = either(
  Array.isArray,
  z.array(text),
  text.transform((line, context) => splitWords(line) ?? complain(context, "has a quote that is not closed.")),
);

/** A list of names stands for the map that has those keys. */
function mapOf<T>(
  value: z.ZodType<T>,
  entryOf: (item: string) => [string, unknown],
): z.ZodType<Record<string, T>> {
  const asMap = (given: unknown): unknown =>
    Array.isArray(given) && given.every((item) => typeof item === "string")
      ? Object.fromEntries(given.map(entryOf))
      : given;
  return z.preprocess(asMap, z.record(z.string(), value));
}

function orEmpty<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((value) => value ?? {}, schema);
}

const milliseconds = text.transform(
  (value, context) =>
    parseDuration(value.replace(/[\d.]+[un]s|^0$/g, "0ms")) ?? complain(context, "is not a duration."),
);

/** The first of the container's TCP ports, if it is one. */
const port = either(
  isMap,
  z
    .looseObject({ target: text, protocol: text.default("tcp") })
    .transform(({ target, protocol }) => `${target}/${protocol}`),
  text,
).transform((value) => Number(/(?:^|:)(\d+)(?:-\d+)?(?:\/tcp)?$/.exec(value)?.[1]) || undefined);

const replicas = wholeNumber(0, MAX_NODES);
const grant = shorthand("source", z.looseObject({ source: words, target: words.nullish() }));

function volumeOf(short: string): unknown {
  const [first = "", target, modes = ""] = short.split(":");
  if (target === undefined) return { type: "volume", target: first };
  const type = /^[./~]/.test(first) ? "bind" : "volume";
  return { type, source: first, target, read_only: modes.split(",").includes("ro") };
}

/** Relative paths are resolved here, as they lead from the folder of the file that has them. */
export function serviceSchema(folder: string) {
  const located = (path: string): string => resolve(folder, path.replace(/^~(?=\/|$)/, homedir));
  const volume = z
    .looseObject({ type: words, source: text.nullish(), target: words, read_only: flag.nullish() })
    .refine(({ target }) => target.startsWith("/"), "must have an absolute path in the container.")
    .transform((one) => ({ ...one, source: one.type === "bind" ? located(one.source ?? "") : one.source }));
  const context = words.transform((path) => (/^\w+:\/\/|^git@/.test(path) ? path : located(path)));
  return z.looseObject({
    image: words.nullish(),
    build: shorthand("context", z.looseObject({ context: context.nullish(), dockerfile: words.nullish() }))
      .transform((build) => ({ ...build, folder }))
      .nullish(),
    command: commandWords.nullish(),
    entrypoint: commandWords.nullish(),
    working_dir: words.nullish(),
    environment: mapOf(text.nullable(), (item) => {
      const at = item.indexOf("=");
      return at < 0 ? [item, null] : [item.slice(0, at), item.slice(at + 1)];
    }).nullish(),
    env_file: listOf(
      shorthand(
        "path",
        z.looseObject({
          path: words.transform(located),
          required: flag.default(true),
          format: words.nullish(),
        }),
      ),
    ).nullish(),
    healthcheck: z
      .looseObject({
        test: either(
          Array.isArray,
          z
            .array(text)
            .refine(
              ([kind = "NONE"]) => /^(NONE|CMD|CMD-SHELL)$/.test(kind),
              "must start with NONE, CMD or CMD-SHELL.",
            ),
          text.transform((line) => ["CMD-SHELL", line]),
        ).nullish(),
        disable: flag.nullish(),
        start_period: milliseconds.nullish(),
      })
      .nullish(),
    depends_on: mapOf(
      orEmpty(
        z.looseObject({
          condition: oneOf("a condition", CONDITIONS).nullish(),
          required: flag.default(true),
        }),
      ),
      (name) => [name, {}],
    ).nullish(),
    links: listOf(words).nullish(),
    volumes: z
      .array(z.preprocess((one) => (typeof one === "string" ? volumeOf(one) : one), volume))
      .nullish(),
    configs: z.array(grant).nullish(),
    secrets: z.array(grant).nullish(),
    ports: z.array(port).nullish(),
    expose: z.array(port).nullish(),
    networks: mapOf(orEmpty(z.looseObject({ aliases: z.array(words).nullish() })), (name) => [
      name,
      {},
    ]).nullish(),
    hostname: words.nullish(),
    container_name: words.nullish(),
    scale: replicas.nullish(),
    deploy: z.looseObject({ replicas: replicas.nullish() }).nullish(),
    cap_add: z.array(words.transform((name) => name.toUpperCase().replace(/^CAP_/, ""))).nullish(),
    profiles: z.array(words).nullish(),
    stop_grace_period: milliseconds.nullish(),
    extends: shorthand(
      "service",
      z.looseObject({ service: words, file: words.transform(located).nullish() }),
    ).nullish(),
  });
}

export type Service = z.output<ReturnType<typeof serviceSchema>>;
export const CARRIED_KEYS: readonly string[] = Object.keys(serviceSchema("").shape);
