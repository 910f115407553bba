import { needsDocker, needsNamespaces } from "./available.js";

/** Each way to run a toy cluster: the keys of its description, the environment, and the options of its tests. */
export const PLACES = [
  { title: "local", keys: {}, env: {}, options: await needsNamespaces() },
  { title: "loopback", keys: {}, env: { FUZZY_MONKEY_NAMESPACES: "off" }, options: {} },
  { title: "docker", keys: { image: "fuzzy-monkey/demo" }, env: {}, options: await needsDocker() },
];
