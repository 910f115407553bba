// The keys of a Compose project that bear on a description, in the one form in which `docker compose config` prints them.
import { z } from "zod";
import { parseDuration } from "../../../base/duration.js";

const text = z.string();
const texts = z.array(text);
/** A variable that is named and has no value anywhere is not passed on. */
const variables = z
  .record(text, text.nullable())
  .transform((all) =>
    Object.fromEntries(Object.entries(all).filter((pair): pair is [string, string] => pair[1] !== null)),
  );
const milliseconds = text.transform((value) => parseDuration(value.replace(/[\d.]+[uµn]s/g, "0ms")) ?? 0);
const grants = z.array(z.object({ source: text, target: text.optional() }));

export const buildSchema = z
  .looseObject({
    ...{ context: text, dockerfile: text, target: text, args: variables, platforms: texts },
    ...{
      secrets: grants,
      ssh: texts,
      additional_contexts: z.record(text, text),
      network: text,
      extra_hosts: texts,
    },
  })
  .partial();

export const serviceSchema = z
  .looseObject({
    image: text,
    platform: text,
    build: buildSchema,
    command: texts.nullable(),
    entrypoint: texts.nullable(),
    working_dir: text,
    environment: variables,
    healthcheck: z.looseObject({ test: texts, disable: z.boolean(), start_period: milliseconds }).partial(),
    depends_on: z.record(text, z.object({ condition: text })),
    links: texts,
    volumes: z.array(
      z.object({ type: text, source: text.optional(), target: text, read_only: z.boolean().optional() }),
    ),
    configs: grants,
    secrets: grants,
    ports: z.array(z.object({ target: z.number(), protocol: text.optional() })),
    expose: texts,
    networks: z.record(text, z.looseObject({ aliases: texts.optional() }).nullable()),
    hostname: text,
    container_name: text,
    scale: z.number(),
    deploy: z.looseObject({ replicas: z.number().optional() }),
    cap_add: z.array(text.transform((name) => name.toUpperCase().replace(/^CAP_/, ""))),
    profiles: texts,
    restart: text,
    user: text,
    stop_grace_period: milliseconds,
  })
  .partial();

const stored = z
  .record(text, z.object({ file: text.optional(), environment: text.optional() }).nullable())
  .default({});

export const projectSchema = z.object({
  name: text,
  services: z.record(text, serviceSchema).default({}),
  configs: stored,
  secrets: stored,
});

export type Service = z.output<typeof serviceSchema>;
export type Resolved = z.output<typeof projectSchema>;

export function countOf({ deploy, scale }: Service): number {
  return deploy?.replicas ?? scale ?? 1;
}

export function needsOf({ depends_on: needs = {} }: Service): string[] {
  return Object.keys(needs);
}
