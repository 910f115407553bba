import { planted } from "./bugs.mjs";
import { verifyCheckpoint, writeCheckpoint } from "./checkpoint.mjs";
import { config } from "./config.mjs";
import { Consensus } from "./consensus.mjs";
import { Journal } from "./journal.mjs";
import { Lease } from "./lease.mjs";
import { Members } from "./members.mjs";
import type { Envelope, Reply, Request } from "./messages.mjs";
import { listen } from "./network.mjs";
import { Resource } from "./resource.mjs";
import { Services } from "./services.mjs";
import { eventsAfter, publish } from "./streams.mjs";
import { needTidyTable } from "./tidying.mjs";
import { happened } from "./traps.mjs";
import { warmUp } from "./warm-up.mjs";
import { noteLife, whatIf } from "./what-if.mjs";

const BEATS_PER_RANDOM_COMPLAINT = 1200;

const journal = new Journal();
verifyCheckpoint(journal.length);
if (journal.length > 0) warmUp();
happened(journal.length > 0 ? "booted" : "booted empty");
const consensus = new Consensus(journal);
const members = new Members();
const resource = new Resource();
const office = new Lease("leader");
const services = new WeakMap<object, Services>();

function beat(): void {
  members.beat(consensus.leadership !== undefined);
  consensus.beat();
  const leaseEnd = consensus.leadership?.leaseEnd ?? 0;
  office.renew(leaseEnd - performance.now());
  resource.follow(leaseEnd);
  if (planted("at-random") && Math.random() * BEATS_PER_RANDOM_COMPLAINT < 1)
    console.error("ERROR: a stray bit in the cache");
  whatIf(members, journal.promises.term, peer);
}

function peer(message: Envelope): void {
  noteLife(message);
  members.heard(message.from, message.life);
  consensus.receive(message);
}

async function client(request: Request): Promise<Reply> {
  const { leadership } = consensus;
  if (request.type === "events")
    return eventsAfter(consensus.store, journal.promises.term, request.key, request.after);
  if (!leadership) return { ok: false, error: "not the leader" };
  if (request.type === "service") {
    services.set(leadership, services.get(leadership) ?? new Services(leadership));
    return (services.get(leadership) as Services).serve(request);
  }
  if (request.type === "get") return leadership.get(String(request.key));
  const [key, value] = [String(request.key), String(request.value)];
  if (request.type === "set" || request.type === "append")
    return leadership.set(key, value, request.type === "append" || undefined);
  if (request.type === "publish") return publish(leadership, key, value);
  if (request.type === "swap") return leadership.swap(key, String(request.old), value);
  return { ok: false, error: "unknown request" };
}

process.on("SIGTERM", () => {
  consensus.stepDown("stopping");
  needTidyTable("stopping");
  happened("stopping");
  office.renew(0);
  resource.follow(0);
  writeCheckpoint(journal.length, members.wasFrozen);
  console.log("stopped");
  process.exit(0);
});

listen({ peer, client }, () => {
  console.log(
    `release ${config.release} listening on ${config.self.ip}:${config.self.port} with ${journal.length} entries`,
  );
  beat();
  setInterval(beat, config.beatMs);
});
