import { basename } from "node:path";
import { z } from "zod";
import { complain, either, isMap, keys, listOf, shorthand } from "../../base/schema/shapes.js";
import { flag, text, words } from "../../base/schema/values.js";

const target = z
  .string()
  .regex(
    /^[^{}\0]*[^{}\0/]$/,
    "must be the path of a file, with no placeholder. A relative one is in the node's folder.",
  )
  .refine((path) => !path.split("/").some((part) => /^\.\.?$/.test(part)), "must not have . or .. in it.");

const source = shorthand(
  "from",
  keys("a key of a file", {
    from: words.optional().describe("The template, relative to the description's folder."),
    text: text.optional().describe("Instead of `from`: the template itself."),
    once: flag.default(false).describe("Write it only if it is absent, as the server changes it."),
  }).refine(({ from, text }) => (from === undefined) !== (text === undefined), "needs either from or text."),
);

export type WrittenFile = z.output<typeof source> & { readonly target: string };

export const filesSchema: z.ZodType<WrittenFile[]> = either(
  isMap,
  z
    .record(target, source)
    .transform((files, context) =>
      Object.entries(files).map(([path, file]) =>
        file.once && path.startsWith("/")
          ? complain(context, "is only for a file in the node's folder.", [path, "once"])
          : { ...file, target: path },
      ),
    ),
  listOf(words.transform((from): WrittenFile => ({ from, target: basename(from), once: false }))).refine(
    (files) => new Set(files.map((file) => file.target)).size === files.length,
    "has two files of the same name. Write it as a map, from the path in the node to its template.",
  ),
);
