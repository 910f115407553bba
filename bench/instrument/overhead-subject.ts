// Works copies of one package in turn, so that a slow spell of the machine hits them all, and prints their processor times.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { packageFile } from "../../src/base/package-files.js";

const [name, rounds, ...files] = process.argv.slice(2);
const require = createRequire(import.meta.url);
const texts =
  name === "acorn"
    ? [readFileSync(require.resolve("acorn"), "utf8")]
    : readdirSync(packageFile("docs")).flatMap((file) =>
        file.endsWith(".md") ? readFileSync(packageFile("docs", file), "utf8") : [],
      );
const copies = files.map(
  (file) => require(resolve(file)) as { parse(text: string, options: object): unknown },
);
function timeOf(copy: (typeof copies)[number]): number {
  const before = process.cpuUsage();
  for (const text of texts) copy.parse(text, name === "acorn" ? { ecmaVersion: "latest" } : {});
  const { user, system } = process.cpuUsage(before);
  return user + system;
}
// In a fixed order, the collection of garbage may keep falling on the same copy.
const times = Array.from({ length: Number(rounds) }, () =>
  Math.random() < 0.5 ? copies.map(timeOf) : copies.toReversed().map(timeOf).reverse(),
);
console.log(JSON.stringify(times));
