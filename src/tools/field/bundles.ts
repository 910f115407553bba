// The files that the build makes for processes that cannot see this package.

import { packageFile } from "../../base/package-files.js";
import type { Preload } from "../inject/preload.js";
import { FIELD_VARIABLE } from "./orders.js";

export const FIELD_PRELOAD: Preload = { bundle: "field/field.cjs", variable: FIELD_VARIABLE };
export const IN_NODE = packageFile("dist/field/in-node.cjs");
