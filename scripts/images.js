// Prepares the shipped images from Debian's packages, with no engine and no image registry.
// Usage: node scripts/images.js [NAME...]
import { basename } from "node:path";
import { shippedImages } from "../dist/src/backends/docker/images/shipped-images.js";
import { fail, prepareRoot } from "./debian-root.js";

const images = shippedImages();
const wanted = process.argv.slice(2);
const names = images.map(({ folder }) => basename(folder));
const unknown = wanted.find((name) => !names.includes(name));
if (unknown) fail(`${unknown} is not a shipped image. Choose from: ${names.join(", ")}.`, 2);

for (const { name, folder, suite, packages, archive } of images) {
  // Every node has a sidecar.
  const isWanted = (word) => `${basename(folder)}-`.startsWith(`${word}-`);
  if (wanted.length > 0 && ![...wanted, "sidecar"].some(isWanted)) continue;
  prepareRoot(name, archive, suite, [`--include=${packages.join()}`]);
}
