// A program of its own: the wire of a run in Docker. Each line of its input is a plan, or asks for a count.
import { createInterface } from "node:readline";
import type { WirePlan } from "../../linux/wire/link.js";
import { Wire } from "../../linux/wire/wire.js";

const wire = await Wire.open(process.argv[2] ?? "", "arrivals");
for await (const line of createInterface({ input: process.stdin })) {
  if (line !== "count") wire.plan(JSON.parse(line) as WirePlan);
  console.log(line === "count" ? wire.struck : "planned");
}
