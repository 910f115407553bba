import { syncBuiltinESMExports } from "node:module";
import type { Orders } from "../orders.js";
import { DivergingPlayer } from "./diverging-player.js";
import { tapEnding } from "./ending.js";
import { describeStart, openCapture } from "./first-event.js";
import { tapGaps } from "./gaps.js";
import { serveIntercept } from "./interceptor.js";
import { Player } from "./player.js";
import { Recorder } from "./recorder.js";
import { hideOwnFrames } from "./stacks.js";
import { tapBackground } from "./taps/background.js";
import { tapClocks, tapDateHeader } from "./taps/clocks.js";
import { tapDatagrams } from "./taps/datagrams.js";
import { tapEnvironment } from "./taps/environment.js";
import { tapFiles } from "./taps/files.js";
import { tapHttpConnections } from "./taps/http-connections.js";
import { tapMachine } from "./taps/machine.js";
import { tapNames } from "./taps/names.js";
import { tapRandom } from "./taps/random.js";
import { tapStandardStreams } from "./taps/standard-streams.js";
import { tapStreams } from "./taps/streams.js";
import { tapTimers } from "./taps/timers.js";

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
