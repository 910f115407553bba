// Starts a program with the preload in it.
import type { Preload } from "../inject/preload.js";
import { preloading } from "../inject/preload.js";
import type { Launched, Setting } from "../inject/stand-in.js";
import { standIn } from "../inject/stand-in.js";
import type { Orders } from "./orders.js";
import { ORDERS_VARIABLE } from "./orders.js";

export const CAPTURE_PRELOAD: Preload = { bundle: "preload.cjs", variable: ORDERS_VARIABLE };

export function launch(command: readonly string[], orders: Orders, setting: Setting): Promise<Launched> {
  return standIn(command, { ...setting, env: preloading(setting.env, CAPTURE_PRELOAD, orders) });
}
