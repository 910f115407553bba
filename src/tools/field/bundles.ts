// The files that the build makes for processes that cannot see this package.
import { packageFile } from "../../base/package-files.js";

export const FIELD_PRELOAD = packageFile("dist/field/field.cjs");
export const IN_NODE = packageFile("dist/field/in-node.cjs");
