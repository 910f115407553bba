import { syncBuiltinESMExports } from "node:module";
import type { Orders } from "../orders.js";
import { tapBackground } from "./background.js";
import { tapClocks, tapDateHeader } from "./clocks.js";
import { tapDatagrams } from "./datagrams.js";
import { DivergingPlayer } from "./diverging-player.js";
import { tapEnding } from "./ending.js";
import { tapEnvironment } from "./environment.js";
import { tapFiles } from "./files.js";
import { describeStart, openCapture } from "./first-event.js";
import { tapGaps } from "./gaps.js";
import { tapHttpConnections } from "./http-connections.js";
import { serveIntercept } from "./interceptor.js";
import { tapMachine } from "./machine.js";
import { tapNames } from "./names.js";
import { Player } from "./player.js";
import { tapRandom } from "./random.js";
import { Recorder } from "./recorder.js";
import { hideOwnFrames } from "./stacks.js";
import { tapStandardStreams } from "./standard-streams.js";
import { tapStreams } from "./streams.js";
import { tapTimers } from "./timers.js";

const TAPS = [
  ...[tapTimers, tapClocks, tapDateHeader, tapRandom, tapBackground, tapFiles, tapMachine, tapEnding],
  ...[
    tapStreams,
    tapDatagrams,
    tapNames,
    tapHttpConnections,
    tapStandardStreams,
    tapEnvironment,
    serveIntercept,
    tapGaps,
  ],
];

export function install(orders: Orders, nodeOptions: string): void {
  const limitBytes = orders.mode === "playback" ? undefined : orders.limitBytes;
  const tape =
    orders.mode === "playback"
      ? new (orders.mayDiverge ? DivergingPlayer : Player)(orders)
      : new Recorder(openCapture(orders), describeStart(orders, nodeOptions), limitBytes);
  if (tape instanceof Player) tape.script.begin();
  hideOwnFrames();
  tape.outside(() => {
    for (const tap of TAPS) tap(tape);
    syncBuiltinESMExports();
  });
  if (process.channel) tape.gap("the channel to a parent process");
}
