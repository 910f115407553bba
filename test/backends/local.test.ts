import { needsNamespaces } from "../support/available.js";
import { conformance } from "./conformance.js";

const options = await needsNamespaces();
conformance("local, in namespaces", { backend: "local", node: process.execPath, partitions: true, options });
