// The service's validation code: what could happen next to this node, tried in copies of it.
import { config } from "./config.mjs";
import type { Members } from "./members.mjs";
import type { Envelope } from "./messages.mjs";

// A container has no such package, so it is loaded only under validation. Most services just import it.
const field = process.env.FUZZY_MONKEY_FIELD
  ? await import("fuzzy-monkey/field").catch(() => undefined)
  : undefined;

/** For each peer, the life that it is in and the one before. */
const lives = new Map<string, readonly [present: string, earlier?: string]>();

export function noteLife({ from, life }: Envelope): void {
  const [present] = lives.get(from) ?? [];
  if (field && life !== present) lives.set(from, [life, present]);
}

export function whatIf(members: Members, term: number, receive: (message: Envelope) => void): void {
  field?.desireSnapshot("beat", () => ({ term }));
  if (!field?.isValidationRun() || config.peers.length === 0) return;
  const from = field.choice(
    config.peers.map(({ name }) => name),
    "peer",
  );
  const [present = "unheard", earlier = "unheard"] = lives.get(from) ?? [];
  const meanwhile = field.choice(["nothing", "it is lost", "it begins a later term"], "meanwhile");
  if (meanwhile === "it is lost") members.lose(from, false);
  if (meanwhile === "it begins a later term")
    receive({ type: "appended", from, life: present, term: term + 1, ok: false, length: 0, sentAt: 0 });
  const senders = { "its present life": present, "a new life": "new", "an earlier life": earlier };
  const sender = field.choice(Object.keys(senders) as (keyof typeof senders)[], "a hello from");
  receive({ type: "hello", from, life: senders[sender] });
}
