import type { z } from "zod";
import { complain, words } from "../../base/schema/parts.js";
import type { Volume } from "../backend.js";

/** The harness's own places in a container. */
const TAKEN = /^\/(?:|monkey(?:-system)?(?:\/.*)?|run|dev\/log)$/;

/** `TARGET`, or `SOURCE:TARGET`. */
export const volumeSchema: z.ZodType<Volume> = words.transform((text, context) => {
  const [, source, path = ""] = /^(?:(.+):)?(\/[^:]*)$/s.exec(text) ?? [];
  if (!path) return complain(context, "must be /PATH, or SOURCE:/PATH. A source is always read-only.");
  const target = path.replace(/(?<=.)\/+$/, "");
  return TAKEN.test(target) ? complain(context, `cannot be at ${target}.`) : { source, target };
});
