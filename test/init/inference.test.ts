import assert from "node:assert/strict";
import { test } from "node:test";
import { findIdentifiers } from "../../src/app/init/learn/identifiers.js";
import { keysFrom } from "../../src/app/init/learn/learn.js";
import { openedUp } from "../../src/app/init/learn/opened-description.js";
import { readyCandidates } from "../../src/app/init/learn/ready.js";
import { sourceOf } from "../../src/base/schema/source.js";
import { kindOf } from "../../src/log/oh-darn/kinds.js";
import { LogRecord } from "../../src/log/record.js";
import { phrasesOf } from "../../src/log/templates/phrases.js";
import { systemOf } from "../../src/system/load.js";

const NODES = ["n1", "n2", "n3"];
const subjects = NODES.map((name, at) => ({
  name,
  role: "node",
  names: { node: name, ip: `10.0.0.${at + 1}`, index: `${at + 1}` },
}));
const [numberOf, othersOf] = [(node) => node.slice(1), (node) => NODES.filter((other) => other !== node)];

/** A study of a made-up system, which logs what `voice` says for each event. */
function studyOf(voice) {
  const [stretches, lives] = [[], {}];
  let leader = "n1";
  const begin = (action, ...targets) => stretches.push({ action, targets, from: 0, to: 6000, lines: [] });
  const say = (node, event, peer) => {
    const { action, lines } = stretches.at(-1);
    if (event === "starts") lives[node] = (lives[node] ?? 0) + 1;
    for (const [at, text] of [voice[event]?.({ node, peer, action }) || []].flat().entries()) {
      const origin = { node, life: lives[node], stream: "stdout", severity: 6 };
      lines.push(
        new LogRecord(1, at * 1000, origin, Buffer.from(`2026-01-02 10:11:12.${at} [INFO] ${text}`)),
      );
    }
  };
  begin("boot", ...NODES);
  for (const node of NODES) say(node, "starts");
  for (const node of NODES) for (const peer of othersOf(node)) say(node, "meets", peer);
  const elect = (node, absent) => {
    leader = node;
    say(leader, "leads");
    for (const other of othersOf(leader)) if (other !== absent) say(other, "follows");
  };
  elect(leader);
  for (const [at, outage] of ["stop", "stop", "kill", "crash", "pause"].entries()) {
    const victim = NODES[at % 3];
    begin(outage, victim);
    for (const node of othersOf(victim)) say(node, "misses", victim);
    if (leader === victim) elect(othersOf(victim).at(-1), victim);
    begin(outage === "pause" ? "heal" : "start", victim);
    if (outage !== "pause") say(victim, "starts");
    say(victim, "follows");
    for (const node of othersOf(victim)) say(node, "meets", victim);
  }
  begin("desert", "n2", "n3");
  for (const peer of ["n2", "n3"]) say("n1", "misses", peer);
  begin("alone", "n1");
  say("n1", "starts");
  say("n1", "leads");
  return { subjects, stretches, facts: [], casualties: [], neverReady: [], errorLines: voice.errors ?? [] };
}

async function lessonFrom(voice, keys = {}) {
  const { source, isGuessed, ...rest } = openedUp(sourceOf("monkey.yaml", { start: "serve", ...keys }));
  const system = await systemOf(source);
  const learned = keysFrom(studyOf({ ...PLAIN, ...voice }), {
    system,
    guessed: system.roles.filter(isGuessed),
    ...rest,
  });
  return {
    ...learned,
    keys: Object.fromEntries(learned.entries.map(({ path, value }) => [path.at(-1), value])),
  };
}

const PLAIN = {
  starts: () => ["reading 12 entries", "not ready yet", "ready for clients", "cache is warm"],
  meets: ({ peer }) => `peer ${peer} joined`,
  misses: ({ peer, action }) => `peer ${peer} lost: ${action === "stop" ? "it said goodbye" : "time-out"}`,
  leads: ({ action }) => action !== "alone" && "became leader of term 4",
};

test("the signals are the lines that follow each action, less what varies", async () => {
  const { keys, notes } = await lessonFrom({});
  assert.deepEqual(keys, {
    ready: "ready for clients",
    peerLost: "peer {peer} lost",
    peerUp: "peer {peer} joined",
    leader: "became leader of term",
  });
  assert.deepEqual(notes, []);
});

test("a peer may go by its address or its number, in text or in JSON", async () => {
  const { keys } = await lessonFrom({
    meets: ({ peer }) => `member ${numberOf(peer)} is up`,
    misses: ({ peer, action }) =>
      `{"level":"warn","msg":"link down","to":"10.0.0.${numberOf(peer)}:4${action.length}","why":"${action}"}`,
  });
  assert.deepEqual([keys.peerLost, keys.peerUp], ['link down.*"to":"{peer.ip}', "member {peer.index} is up"]);
});

test("a follower's line is not taken for the leader's, however much it sounds like one", async () => {
  const follows = () => "became ready to stream from the new primary";
  assert.equal(
    (await lessonFrom({ follows, leads: () => "took the leader lock" })).keys.leader,
    "took the leader lock",
  );
  const { keys, notes } = await lessonFrom({ follows, leads() {} });
  assert.equal(keys.leader, undefined);
  assert.match(
    notes.join(),
    /new primary\/ sounds like a leader's line, but the experiments did not confirm it/,
  );
});

test("a leader's pattern does not take in a bid that failed", async () => {
  const leads = ({ action }) => `taking over as leader: ${action === "alone" ? "refused" : "granted"}`;
  const { keys } = await lessonFrom({ leads });
  assert.deepEqual([keys.leader, keys.quorum], ["taking over as leader: granted", undefined]);
});

test("a pattern leaves out the names of threads, classes and source files", () => {
  for (const line of [
    "2026-01-02 10:11:12,345 [myid:1] - INFO  [QuorumPeer[myid=1](plain=0.0.0.0:2181):o.a.z.QuorumPeer@903] - state changed to leading",
    "10:11:12.345 [main] INFO org.example.Election - state changed to leading",
    "2026-01-02 10:11:12.345 UTC [71] LOG:  state changed to leading",
    '{"level":"info","ts":"2026-01-02T10:11:12Z","caller":"raft/raft.go:77","msg":"state changed to leading"}',
  ])
    assert.equal(phrasesOf(line)[0], "state changed to leading", line);
});

test("a line that fails to follow even one fault is no signal", async () => {
  const { keys, notes } = await lessonFrom({
    misses: ({ peer, action }) => action !== "pause" && `peer ${peer} lost`,
    leads: ({ action }) => action === "boot" && "became leader",
    starts: ({ action }) => [action === "boot" ? "ready for the first time" : "recovered", "listening on 80"],
  });
  assert.deepEqual(keys, { ready: "listening on" });
  assert.match(notes[0], /lost\/ follows a stop or a kill, but not each fault that closes no connection/);
});

test("a loss that is also logged of a peer that is back is no signal", async () => {
  const { keys } = await lessonFrom({
    meets: ({ peer }) => [`peer ${peer} joined`, `peer ${peer} lost: time-out`],
  });
  assert.equal(keys.peerLost, undefined);
});

test("it finds what needs a quorum, and that a node may lead alone", async () => {
  const { keys } = await lessonFrom({
    starts: ({ action }) => action !== "alone" && "is ready",
    misses: (event) => event.action !== "desert" && PLAIN.misses(event),
    meets: (event) => event.action !== "boot" && PLAIN.meets(event),
    leads: () => "became leader",
  });
  assert.deepEqual(keys.ready, { pattern: "is ready", needsQuorum: true });
  assert.equal(keys.peerLost.needsQuorum, true);
  assert.equal(keys.peerUp.onlyAfterLoss, true);
  assert.equal(keys.quorum, "none");
});

test("retries are chatter, unless the description already says so", async () => {
  const misses = (event) => [PLAIN.misses(event), ...Array(4).fill(`will dial ${event.peer} again soon`)];
  assert.deepEqual((await lessonFrom({ misses })).keys.chatter, [String.raw`will dial \S+ again soon`]);
  const own = await lessonFrom({ misses }, { chatter: "again", signals: { ready: "warm", peerUp: "x" } });
  assert.deepEqual(Object.keys(own.keys), ["leader"]);
});

test("an error is proposed only with the faults that it came with, and waits to be accepted", async () => {
  const errors = [
    { pattern: "no route", example: "ERROR: no route ", count: 3, during: ["crash", "partition"] },
    { pattern: "bad checksum", example: "ERROR: bad checksum", count: 1, during: [] },
    { pattern: undefined, example: "panic: nil map", count: 1, during: ["kill"] },
  ];
  const { keys } = await lessonFrom({ errors });
  assert.equal(keys.accept, false);
  assert.deepEqual(keys.ignore, [
    { pattern: "no route", during: ["crash", "partition"], example: "ERROR: no route" },
  ]);
});

test("the pattern for a kind of error is never its level alone, and a crash gets none", () => {
  const patternFor = (message, cause) =>
    kindOf({ lines: [{ message }], cause: cause && { message: cause } })?.pattern;
  assert.equal(patternFor("2026-01-02 10:11:12,345 ERROR: "), undefined);
  assert.equal(
    patternFor("2026-01-02 10:11:12,345 ERROR: ", "TimeoutError: timed out"),
    "TimeoutError: timed out",
  );
  assert.equal(patternFor("10:11:12 ERROR: lost 3 of the peers"), String.raw`lost \d+ of the peers`);
  assert.equal(patternFor("10:11:12 ERROR [heartbeat] failed"), String.raw`ERROR \[heartbeat\] failed\s*$`);
  assert.equal(patternFor("panic: runtime error: index out of range"), undefined);
});

test("a node that ends its first start late does not cost the line that says so", () => {
  const { stretches, ...rest } = studyOf(PLAIN);
  const [boot, ...later] = stretches;
  const isLate = ({ node }) => node === "n2";
  const parts = [
    { ...boot, lines: boot.lines.filter((line) => !isLate(line)) },
    { ...boot, action: "rest", targets: [], lines: boot.lines.filter(isLate) },
  ];
  assert.equal(
    readyCandidates({ ...rest, stretches: [...parts, ...later] }, "node")[0]?.pattern,
    "ready for clients",
  );
});

test("a silent system gets no signal", async () => {
  const { keys, notes } = await lessonFrom({ starts() {}, meets() {}, misses() {}, leads() {} });
  assert.deepEqual(keys, { ready: { run: "true" } });
  assert.equal(notes.length, 3);
});

test("an id is a node's own for good, and known to its peers", () => {
  const idOf = (node) => `c0ffee00${numberOf(node)}`;
  const meets = ({ peer }) => `found ${idOf(peer)}`;
  const found = findIdentifiers(
    studyOf({ starts: ({ node }) => ["in cluster 12ab34cd", `this is ${idOf(node)}`], meets }),
    subjects,
  );
  assert.deepEqual([found.pattern, [...found.ids.values()]], [String.raw`this is ([\w-]+)`, NODES.map(idOf)]);
  const fickle = ({ node, action }) => `this is ${idOf(node)}${action === "boot" ? "" : "f"}`;
  assert.equal(findIdentifiers(studyOf({ starts: fickle, meets }), subjects), undefined);
});
