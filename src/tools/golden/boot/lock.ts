// Without namespaces, servers that have a fixed port or path must take turns, across processes.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import pLimit from "p-limit";
import { poll } from "../../../base/deadline.js";
import { formatDuration } from "../../../base/duration.js";
import { codeOf, HarnessError, messageOf } from "../../../base/errors.js";

/** The lock is this UDP port on loopback. The kernel frees it however its holder ends, and no file is left. */
const LOCK_PORT = 19_876;
const LOCK_LIMIT_MS = 30 * 60_000;

const ownTurns = pLimit(1);

async function tryLock(): Promise<(() => Promise<void>) | undefined> {
  const socket = createSocket("udp4");
  const unlock = (): Promise<void> => new Promise((resolve) => socket.close(resolve));
  try {
    await once(socket.bind({ port: LOCK_PORT, address: "127.0.0.1", exclusive: true }), "listening");
    return unlock;
  } catch (error) {
    await unlock();
    if (codeOf(error) === "EADDRINUSE") return undefined;
    throw new HarnessError(`cannot take the lock, UDP port ${LOCK_PORT}: ${messageOf(error)}`);
  }
}

/** `onWait` hears that another process has it. */
export function underLock<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  onWait: (text: string) => void,
): Promise<T> {
  return ownTurns(async () => {
    let unlock: (() => Promise<void>) | undefined;
    const isTaken = async (): Promise<boolean> => {
      unlock = await tryLock();
      if (!unlock) onWait(`waiting for the lock, UDP port ${LOCK_PORT}, which another process holds`);
      return unlock !== undefined;
    };
    if (!(await poll(isTaken, LOCK_LIMIT_MS, signal)))
      throw new HarnessError(
        `the lock, UDP port ${LOCK_PORT}, was not free within ${formatDuration(LOCK_LIMIT_MS)}`,
      );
    return work().finally(unlock);
  });
}
