// Writes the JSON Schema of a description. What editors say of a key is its comment among the public types.
import { readFileSync, writeFileSync } from "node:fs";
import { descriptionSchema } from "../dist/src/system/schema/json-schema.js";

const types = ["spec", "workload-api"]
  .map((name) => readFileSync(`src/system/${name}.ts`, "utf8"))
  .join("\n");
const declarations = types.split(/^(?=(?:export )?(?:interface|type) )/m).map((text) => ({
  keys: new Set([...text.matchAll(/readonly (\w+)\??:/g)].map(([, key]) => key)),
  comments: new Map(
    [...text.matchAll(/\/\*\* (.*) \*\/\s+readonly (\w+)/g)].map(([, says, key]) => [key, says]),
  ),
}));

/** Of the declarations that have this key, the one that has the most of its siblings too. */
function glossary(key, siblings) {
  const likeness = ({ keys }) => siblings.filter((one) => keys.has(one)).length;
  const [best] = declarations.filter(({ keys }) => keys.has(key)).sort((a, b) => likeness(b) - likeness(a));
  return best && likeness(best) > 1 ? best.comments.get(key) : undefined;
}

writeFileSync("dist/monkey.schema.json", JSON.stringify(descriptionSchema(glossary)));
