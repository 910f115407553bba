// Starts a program with the preload in it.
import { type Preload, preloading } from "../inject/preload.js";
import { type Launched, type Setting, standIn } from "../inject/stand-in.js";
import { ORDERS_VARIABLE, type Orders } from "./orders.js";

export const CAPTURE_PRELOAD: Preload = { bundle: "preload.cjs", variable: ORDERS_VARIABLE };

export function launch(command: readonly string[], orders: Orders, setting: Setting): Promise<Launched> {
  return standIn(command, { ...setting, env: preloading(setting.env, CAPTURE_PRELOAD, orders) });
}
