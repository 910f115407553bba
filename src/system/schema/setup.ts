import type { z } from "zod";
import { either, isMap, keys, oneOrList } from "../../base/schema/shapes.js";
import { command, oneOf } from "../../base/schema/values.js";
import { nodeKeys } from "./role.js";

/** The points of a boot at which a step of the setup can run, in their order. */
const BOOT_STAGES = ["start", "ready", "leader"] as const;

const step = keys("a key of the setup", {
  run: command.describe("The command."),
  waitFor: oneOf("a point of the boot", BOOT_STAGES)
    .default("leader")
    .describe(
      "What the nodes must have reached before it runs: `start`, `ready`, or `leader` where there is one.",
    ),
  image: nodeKeys.image.describe("An image to run it in, beside the first node and not in it."),
  env: nodeKeys.env.describe("Variables for the command."),
  volumes: nodeKeys.volumes.describe("Volumes and read-only files, if it has an image."),
}).refine(({ image, volumes }) => image || volumes.length === 0, {
  message: "needs an image of the setup's own.",
  path: ["volumes"],
});

export type WrittenStep = z.output<typeof step>;

export const setupSchema: z.ZodType<WrittenStep[]> = either(
  (value) => [value].flat().some(isMap),
  oneOrList(step),
  command.transform((run): WrittenStep[] => [{ run, waitFor: "leader", env: {}, volumes: [] }]),
);
