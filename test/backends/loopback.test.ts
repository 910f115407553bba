import { conformance } from "./conformance.js";

process.env.FUZZY_MONKEY_NAMESPACES = "off";
conformance("local, on loopback", {
  backend: "local",
  node: process.execPath,
  partitions: false,
  options: {},
});
