import type { z } from "zod";
import { complain } from "../../../base/schema/shapes.js";
import { invalidRegex } from "../../../log/pattern.js";
import { regexText } from "../../../system/schema/pattern.js";
import { asBytes } from "../bytes.js";

/** A regex over bytes, in which a character outside ASCII stands for its bytes in UTF-8. */
export function bytesRegex(moreFlags = ""): z.ZodType<RegExp> {
  return regexText.transform(({ source, flags }, context) => {
    try {
      return new RegExp(asBytes(source), [...new Set(flags + moreFlags)].join(""));
    } catch (error) {
      return complain(context, invalidRegex(source, error));
    }
  });
}
