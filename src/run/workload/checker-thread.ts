// The thread of a `CheckerClient`. It stands outside `history/`, as it also loads a user's file.

import { parentPort, workerData } from "node:worker_threads";
import { checkHistory } from "../../history/checkers/index.js";
import type { Operation } from "../../history/operation.js";
import type { CheckerSetup } from "./checker-client.js";

const { model: source, budget } = workerData as CheckerSetup;
const model =
  typeof source === "string"
    ? source
    : await (await import("../../system/files/model-source.js")).loadModel(source);

parentPort?.on("message", (operations: readonly Operation[]) => {
  parentPort?.postMessage(checkHistory(operations, model, { budget }));
});
