import { z } from "zod";
import { parseSource } from "../../base/schema/source.js";
import { callback } from "../../base/schema/values.js";
import type { Model } from "../../history/operation.js";
import { readModule } from "./module-source.js";

export const modelSchema: z.ZodType<Model> = z.looseObject({
  initial: z.unknown().refine((state) => state !== undefined, "is required. For no value, write null."),
  step: callback<Model["step"]>("unknown"),
});

/** A file's default export or, with `workload`, the model of the workload in it that has that name. */
export async function loadModel({
  file,
  workload,
}: {
  readonly file: string;
  readonly workload?: string;
}): Promise<Model> {
  const source = await readModule(file);
  const workloads = [source.data, Object(source.data).workloads].flat() as (
    | { name?: unknown; model?: unknown }
    | undefined
  )[];
  const data =
    workload === undefined
      ? source.data
      : workloads.find((one) => one?.name === workload && one.model)?.model;
  return parseSource({ ...source, data }, modelSchema);
}
