// A program of its own. For each "PORT TEXT" that it reads, it waits a moment and sends TEXT as syslog, with
// the time of the write. The monotonic clock is the same in every process.
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import { sleep } from "../src/base/deadline.js";

const sockets = new Map<string, Socket>();
for await (const line of createInterface({ input: process.stdin })) {
  const [port = "", ...words] = line.split(" ");
  const socket = sockets.get(port) ?? connect({ port: Number(port), host: "127.0.0.1", noDelay: true });
  sockets.set(port, socket);
  await sleep(1);
  socket.write(
    `<29>1 2030-01-02T03:04:05.678901+00:00 n1 pacemakerd 13 - -  ${words.join(" ")} @${process.hrtime.bigint()}\n`,
  );
}
for (const socket of sockets.values()) socket.destroy();
