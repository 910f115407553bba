// How `field start`, `stop`, `status` and `config` reach a coordinator: a line of JSON each way, on a private socket.
import { text } from "node:stream/consumers";
import { within } from "../../base/deadline.js";
import { HarnessError, messageOf, UsageError } from "../../base/errors.js";
import type { Coordinator } from "./coordinator.js";
import { Lines } from "./lines.js";
import { dialIn, listenIn } from "./private-socket.js";
import { loadStrategy } from "./search/strategy-file.js";
import type { Settings } from "./settings.js";
import { type Status, savedStatus } from "./status.js";

const NAME = "control";
const ANSWER_LIMIT_MS = 30_000;

export interface Request {
  readonly action: "start" | "stop" | "status" | "config";
  readonly changes?: Partial<Settings>;
}

type Answer = { readonly status: Status } | { readonly refusal: string };

async function obey(coordinator: Coordinator, { action, changes = {} }: Request): Promise<Status> {
  if (changes.strategy) coordinator.strategy = await loadStrategy(changes.strategy);
  coordinator.settings = { ...coordinator.settings, ...changes };
  if (action === "start") coordinator.start();
  if (action === "stop") await coordinator.stop();
  return coordinator.status;
}

export function serveControl(folder: string, coordinator: Coordinator): Promise<() => Promise<void>> {
  return listenIn(folder, NAME, async (socket) => {
    let answer: Answer;
    try {
      answer = { status: await obey(coordinator, JSON.parse((await new Lines(socket).next()) ?? "")) };
    } catch (error) {
      answer = { refusal: messageOf(error) };
    }
    socket.end(JSON.stringify(answer));
  });
}

/** Nothing, if no coordinator runs for this folder. */
export async function askCoordinator(out: string, request: Request): Promise<Status | undefined> {
  const control = savedStatus(out)?.control;
  const socket = control && (await dialIn(control, NAME).catch(() => undefined));
  if (!socket) return undefined;
  socket.write(`${JSON.stringify(request)}\n`);
  const said = await within(text(socket), ANSWER_LIMIT_MS, "the coordinator's answer").finally(() =>
    socket.destroy(),
  );
  if (!said) throw new HarnessError("the coordinator ended before it answered");
  const answer: Answer = JSON.parse(said);
  if ("refusal" in answer) throw new UsageError(answer.refusal);
  return answer.status;
}
