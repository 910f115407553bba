import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { packageFile } from "../base/package-files.js";
import { listOf } from "../base/schema/shapes.js";
import { type Path, parseSource, refuse, type Source } from "../base/schema/source.js";
import { suggest } from "../base/spelling.js";
import {
  filesIn,
  isDescriptionFile,
  refuseIgnored,
  refuseUnusedScripts,
  YAML_FILE,
} from "./files/bank-files.js";
import { readModule } from "./files/module-source.js";
import { readYaml } from "./files/yaml-source.js";
import type { Audit, Test } from "./model.js";
import { resolveClient } from "./named-clients.js";
import { MACHINE_AUDITS, type MachineAudit } from "./names.js";
import type { Names } from "./placeholders.js";
import { auditSchema } from "./schema/audit.js";
import type { Description } from "./schema/system.js";
import { testSchema, type UnlinkedTest } from "./schema/test.js";
import { type Workload, workloadSchema } from "./schema/workload.js";
import { selects } from "./selectors.js";
import type { System } from "./system.js";

/** With steps of steps, a few lines could stand for more tests than would ever finish. */
const MAX_STEPS = 10_000;

export async function readSource(file: string): Promise<Source> {
  return YAML_FILE.test(file) ? readYaml(file) : readModule(file);
}

interface Entry<T> {
  readonly item: T;
  readonly source: Source;
  readonly path: Path;
}

async function readEntries<T>(files: readonly string[], schema: z.ZodType<T>): Promise<Entry<T>[]> {
  const entries: Entry<T>[] = [];
  for (const file of files) {
    const source = await readSource(file);
    entries.push(...parseSource(source, listOf(schema)).map((item, at) => ({ item, source, path: [at] })));
  }
  return entries;
}

/** The shipped entries, then the user's. One of the user's replaces the shipped one of the same name. */
async function gather<T extends { readonly name: string }>(
  kind: { readonly folder: string; readonly key: string; readonly schema: z.ZodType<T> },
  description: Source,
  here: string,
): Promise<Map<string, Entry<T>>> {
  const { folder, key, schema } = kind;
  const inline = parseSource(description, z.looseObject({ [key]: listOf(schema).default([]) }))[key] ?? [];
  refuseIgnored(join(here, folder));
  refuseUnusedScripts(join(here, folder), description);
  const own = new Map<string, Entry<T>>();
  for (const entry of [
    ...inline.map((item, at) => ({ item, source: description, path: [key, at] })),
    ...(await readEntries(filesIn(join(here, folder)), schema)),
  ]) {
    const twin = own.get(entry.item.name);
    const message = `is "${entry.item.name}", which ${twin?.source.file} has already.`;
    if (twin) refuse(entry.source, [{ path: [...entry.path, "name"], message }]);
    own.set(entry.item.name, entry);
  }
  const shipped = await readEntries(filesIn(packageFile("dist", folder)), schema);
  return new Map([...shipped.map((entry) => [entry.item.name, entry] as const), ...own]);
}

function link(entries: ReadonlyMap<string, Entry<UnlinkedTest>>): Test[] {
  const linked = new Map<string, { test: Test; size: number }>();
  const linkOne = (
    { item, source, path }: Entry<UnlinkedTest>,
    within: readonly string[],
  ): { test: Test; size: number } => {
    const known = linked.get(item.name);
    if (known) return known;
    const chain = [...within, item.name];
    const steps = item.steps.flatMap(({ name, pins }, at) => {
      const step = entries.get(name);
      if (step && !chain.includes(name)) return { ...linkOne(step, chain), pins };
      const message = step
        ? `makes a test part of itself: ${[...chain, name].join(" > ")}.`
        : `is "${name}", which is not a test. ${suggest(name, [...entries.keys()])}`;
      refuse(source, [{ path: [...path, "steps", at], message }]);
      return [];
    });
    const size = steps.reduce((sum, step) => sum + step.size, 1);
    if (size > MAX_STEPS)
      refuse(source, [{ path: [...path, "steps"], message: `come to more than ${MAX_STEPS} tests.` }]);
    const result = {
      test: { ...item, steps: steps.map(({ test, pins }) => (pins ? { ...test, pins } : test)) },
      size,
    };
    linked.set(item.name, result);
    return result;
  };
  return [...entries.values()].map((entry) => linkOne(entry, []).test);
}

type Bank = Pick<System, "tests" | "audits">;

function vitalAudits(): Audit[] {
  return Object.entries(MACHINE_AUDITS).map(([name, summary]) => ({
    ...{ name, summary, builtIn: name as MachineAudit },
    ...{ expect: "all", when: "eventually", needsQuorum: false },
  }));
}

/** A system's tests and standing audits: those shipped, those in its description or beside it, and those in `files`. */
export async function loadBank(
  description: Source,
  here: string,
  system: Names,
  files: readonly string[],
): Promise<Bank> {
  const audits = await gather(
    { folder: "audits", key: "audits", schema: auditSchema(system) },
    description,
    here,
  );
  const tests = await gather(
    { folder: "tests-bank", key: "tests", schema: testSchema(system) },
    description,
    here,
  );
  const stray = files.find(
    (file) => !isDescriptionFile(file) || !statSync(file, { throwIfNoEntry: false })?.isFile(),
  );
  if (stray) throw new UsageError(`--test ${stray}: there is no such .ts, .js or .yaml file.`);
  for (const entry of await readEntries(files, testSchema(system))) tests.set(entry.item.name, entry);
  return {
    tests: link(tests).sort((a, b) => (a.name < b.name ? -1 : 1)),
    audits: [
      ...[...audits.values()].map(({ item }) => item),
      ...vitalAudits().filter(({ name }) => !audits.has(name)),
    ],
  };
}

/** Those in a description, and those beside it. */
export async function loadWorkloads(description: Source, here: string, system: Names): Promise<Workload[]> {
  const found = await gather(
    { folder: "workloads", key: "workloads", schema: workloadSchema(system) },
    description,
    here,
  );
  return Promise.all(
    [...found.values()].map(async ({ item, source, path }) => ({
      ...(item as Omit<typeof item, "client">),
      ...(await resolveClient(item, { source, path, here }, system)),
      file: resolve(source.file),
    })),
  );
}

/** Applies a description's `bank`. Of two entries for one test, the later has the last word. */
export function adjustBank({ tests, audits }: Bank, adjustments: Description["bank"]): Bank {
  const forItem = (item: Test | Audit): Description["bank"][string] =>
    Object.assign(
      {},
      ...Object.entries(adjustments).flatMap(([key, one]) => (selects(key, item) ? one : [])),
    );
  return {
    tests: tests.map((test) => {
      const { weight = test.weight, include = !test.optIn, skip, rebuildAfter, roles } = forItem(test);
      return {
        ...test,
        weight,
        optIn: !include,
        skip,
        roles,
        rebuildAfter: rebuildAfter ?? test.rebuildAfter,
      };
    }),
    audits: audits.map((audit) => ({ ...audit, skip: forItem(audit).skip })),
  };
}
