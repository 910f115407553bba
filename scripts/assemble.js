// Assembles the WebAssembly loops of the log sieve.
import { readFileSync, writeFileSync } from "node:fs";
import loadWabt from "wabt";

const source = "src/log/regex/sieve.wat";
const module = (await loadWabt()).parseWat(source, readFileSync(source, "utf8"), { simd: true });
module.validate();
writeFileSync("dist/sieve.wasm", module.toBinary({}).buffer);
