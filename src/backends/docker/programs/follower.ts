// A program of its own, run in a node's sidecar: forwards the node's log files, and the markers that it
// reads from standard input, each followed by whether the node's life is over.
import { createInterface } from "node:readline";
import { messageOf } from "../../../base/errors.js";
import { connectPaused } from "../../linux/connect.js";
import { FileFollower } from "../../linux/log-files/follower.js";

const CONNECT_LIMIT_MS = 10_000;
const [ip = "", port, tag = "", ...paths] = process.argv.slice(2);

try {
  const follower = await FileFollower.start(
    await connectPaused(ip, Number(port), CONNECT_LIMIT_MS),
    tag,
    paths,
  );
  console.log("following");
  for await (const line of createInterface({ input: process.stdin })) {
    const [marker = "", lifeIsOver] = line.split(" ");
    await follower.mark(marker, lifeIsOver === "true");
    console.log("sent");
  }
  await follower.close();
} catch (error) {
  console.log(messageOf(error));
  process.exit(1);
}
