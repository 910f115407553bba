// Derives from the zod schemas what users' editors need: the JSON Schema of a description, and its TypeScript types.
import { mkdirSync, writeFileSync } from "node:fs";
import { formOf } from "../src/base/schema/written-form.ts";
import { optionsSchema } from "../src/run/plan/options.ts";
import { NO_NAMES } from "../src/system/placeholders.ts";
import { auditSchema } from "../src/system/schema/audit.ts";
import { patternSchema } from "../src/system/schema/pattern.ts";
import { systemSchema } from "../src/system/schema/system.ts";
import { testSchema } from "../src/system/schema/test.ts";
import { workloadSchema } from "../src/system/schema/workload.ts";
import { goldenSchema } from "../src/tools/golden/file/schema.ts";
import { goldenOptionsSchema } from "../src/tools/golden/options.ts";

function typeOf(form, indent = "") {
  if (form.tsType) return form.tsType;
  if (form.enum) return form.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (form.anyOf) {
    const types = form.anyOf.filter(({ type }) => type !== "null").map((one) => typeOf(one, indent));
    return [...new Set(types)].filter((type) => type !== "never").join(" | ");
  }
  if (form.items) return `readonly (${typeOf(form.items, indent)})[]`;
  if (form.additionalProperties)
    return `Readonly<Record<string, ${typeOf(form.additionalProperties, indent)}>>`;
  if (!form.properties) return form.type ?? "unknown";
  const inner = `${indent}  `;
  const members = Object.entries(form.properties).map(([key, field]) => {
    const [mark, help] = [
      form.required.includes(key) ? "" : "?",
      field.description ? `${inner}/** ${field.description} */\n` : "",
    ];
    return `${help}${inner}readonly ${key}${mark}: ${typeOf(field, inner)};\n`;
  });
  return `{\n${members.join("")}${indent}}`;
}

function writeTypes(file, imports, schemas) {
  const lines = [
    "// Made by scripts/schema.js from the schemas in src/. Change those instead.",
    ...Object.entries(imports).map(([name, from]) => `import type { ${name} } from "${from}.js";`),
    ...Object.entries(schemas).map(([name, schema]) => `export type ${name} = ${typeOf(formOf(schema))};`),
  ];
  writeFileSync(`generated/${file}.ts`, `${lines.join("\n")}\n`);
}

for (const folder of ["generated", "dist"]) mkdirSync(folder, { recursive: true });

// A test's context refers to the parts, and the specs refer to that context, so they are two files.
writeTypes(
  "parts",
  { AuditFunction: "../src/system/node-api" },
  { PatternSpec: patternSchema, AuditSpec: auditSchema(NO_NAMES), WorkloadKeys: workloadSchema(NO_NAMES) },
);
writeTypes(
  "specs",
  {
    AuditSpec: "./parts",
    ClusterView: "../src/cluster/cluster-view",
    TestContext: "../src/system/test-api",
    WorkloadSpec: "../src/system/workload-api",
  },
  { TestSpec: testSchema(NO_NAMES), SystemSpec: systemSchema, RunOptions: optionsSchema },
);

writeTypes("golden", {}, { GoldenSpec: goldenSchema, GoldenOptions: goldenOptionsSchema });

const heading = { $schema: "http://json-schema.org/draft-07/schema#", title: "A system for Fuzzy Monkey" };
const withoutTypes = (key, value) => (key === "tsType" ? undefined : value);
writeFileSync(
  "dist/monkey.schema.json",
  JSON.stringify({ ...heading, ...formOf(systemSchema) }, withoutTypes),
);
