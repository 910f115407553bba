// Chooses the way to snapshots, and gives the program the environment that it needs for that.

import { writeFileSync } from "node:fs";
import { HarnessError, messageOf } from "../../../base/errors.js";
import { CAPTURE_PRELOAD } from "../../capture/launch.js";
import type { CaptureOrders } from "../../capture/orders.js";
import { preloading } from "../../inject/preload.js";
import { FIELD_PRELOAD } from "../bundles.js";
import { type FieldOrders, ONE_V8_THREAD } from "../orders.js";
import type { Status } from "../status.js";
import { buildAddon } from "./addon.js";
import { forkedSnapshots } from "./forked.js";
import { captureIn, playedSnapshots } from "./played.js";
import { requireSandbox } from "./sandbox.js";
import type { Way } from "./snapshot.js";

const CAPTURE_LIMIT_BYTES = 250e6;
const PRICE_OF_PLAYBACK =
  "Snapshots are played back from a capture instead. That slows the program, each path takes longer the longer it has run, " +
  "and validation ends at 250MB of capture or at anything that cannot be captured.";

export interface SnapshotSetup {
  readonly snapshots: Status["snapshots"];
  readonly way: Way;
  readonly env: NodeJS.ProcessEnv;
}

async function byFork(folder: string): Promise<SnapshotSetup> {
  const orders: FieldOrders = { mode: "fork", folder, addon: await buildAddon(folder) };

  return {
    snapshots: "fork",
    way: await forkedSnapshots(folder),
    env: preloading(process.env, FIELD_PRELOAD, orders, ONE_V8_THREAD),
  };
}

async function byPlayback(folder: string): Promise<SnapshotSetup> {
  await requireSandbox();
  const capture: CaptureOrders = {
    mode: "capture",
    file: captureIn(folder),
    limitBytes: CAPTURE_LIMIT_BYTES,
  };
  writeFileSync(capture.file, "", { mode: 0o600 });
  const env = preloading(process.env, CAPTURE_PRELOAD, capture);
  const orders: FieldOrders = { mode: "mark", folder };
  return {
    snapshots: "playback",
    way: playedSnapshots(folder),
    env: preloading(env, FIELD_PRELOAD, orders),
  };
}

export async function prepareSnapshots(
  folder: string,
  wanted: Status["snapshots"] | undefined,
  say: (text: string) => void,
): Promise<SnapshotSetup> {
  if (wanted) return wanted === "fork" ? byFork(folder) : byPlayback(folder);
  return byFork(folder).catch(async (first: unknown) => {
    const equipment = await byPlayback(folder).catch((second: unknown) => {
      throw new HarnessError(`nothing can be validated: ${messageOf(first)}, and ${messageOf(second)}.`);
    });
    say(`${messageOf(first)}. ${PRICE_OF_PLAYBACK}`);
    return equipment;
  });
}
