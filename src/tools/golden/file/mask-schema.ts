import type { z } from "zod";
import { complain, keys, oneOrList, shorthand } from "../../../base/schema/shapes.js";
import { wholeNumber, words } from "../../../base/schema/values.js";
import { showRegex } from "../bytes.js";
import type { Mask } from "../model.js";
import { bytesRegex } from "./regex-schema.js";
import { MAX_STEPS } from "./step-schema.js";

export const maskSchema: z.ZodType<Mask> = shorthand(
  "pattern",
  keys("a key of a mask", {
    pattern: bytesRegex().optional(),
    lines: bytesRegex().optional(),
    drop: bytesRegex().optional(),
    bytes: bytesRegex("s").optional(),
    sessions: oneOrList(words).optional(),
    steps: oneOrList(wholeNumber(1, MAX_STEPS + 1)).optional(),
  }).transform(({ pattern, lines, drop, bytes, ...scope }, context): Mask => {
    const [regex, ...more] = [pattern, drop, bytes].filter((given) => given !== undefined);
    if (!regex || more.length > 0) return complain(context, "needs one of pattern, drop and bytes.");
    if (lines && !pattern) return complain(context, "goes only with pattern.", ["lines"]);
    const kind = pattern ? "token" : drop ? "drop" : "bytes";
    const label = `${pattern ? "" : `${kind} `}${showRegex(regex)}${lines ? ` in lines ${showRegex(lines)}` : ""}`;
    return { label, kind, regex, lines, ...scope };
  }),
);
