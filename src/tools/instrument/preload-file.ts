import { packageFile } from "../../base/package-files.js";

/** What the build makes of `preload/`. */
export const PRELOAD = packageFile("dist/counters.cjs");
