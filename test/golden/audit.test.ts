import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { golden } from "fuzzy-monkey/golden";
import { stringify } from "yaml";
import { kindsOf, monkey, storyOf } from "../support/monkey.js";
import { toy } from "../support/toy.js";
import { ASKS_WORD, server, spec } from "./kit.js";

const AUDIT = { name: "speaks as before", golden: "speech.yaml" };

function cluster(keys, sessions = [ASKS_WORD]) {
  const description = { start: `exec ${server("host={ip}")}`, timeout: "2m", audits: [AUDIT], ...keys };
  return toy(description, { "speech.yaml": stringify(spec({ candidate: undefined, sessions })) });
}

async function recorded(...args) {
  const cwd = cluster(...args);
  assert.equal((await golden(join(cwd, "speech.yaml"), { record: true })).verdict, "pass");
  return cwd;
}

test("nodes that answer as recorded pass the audit after a fault", async () => {
  const run = await monkey(0, ["run", "--sequence", "restart", "--iterations", "1"], {
    cwd: await recorded(),
  });
  assert.ok(storyOf(run).includes("restart pass"));
});

test("a rolling upgrade that changes an answer fails the audit, with the diff", async () => {
  const cwd = await recorded({
    upgrade: { start: `exec ${server("host={ip} word=hullo")}` },
    audits: [{ ...AUDIT, golden: { file: "speech.yaml", sessions: "wo*" }, when: "always" }],
  });
  const run = await monkey(1, ["run", "--sequence", "rolling-upgrade", "--until-fail"], { cwd });
  assert.deepEqual([kindsOf(run), run.summary.failures[0].test], [["audit"], "rolling-upgrade"]);
  assert.match(run.stdout, /in "word", n\d differs from the reference at step 1/);
  assert.match(run.stdout, /- word hello\\r\\n\n.*\+ word hullo\\r\\n/);
});

test("a node that takes no connection fails it", async () => {
  const cwd = await recorded({
    start: "echo ready; exec sleep 1000",
    audits: [{ ...AUDIT, when: "always" }],
  });
  assert.match((await monkey(1, ["run", "--iterations", "1"], { cwd })).stdout, /n1 took no connection/);
});

test("an audit that could prove nothing is refused before any node boots", async () => {
  const refusal = async (cwd) => (await monkey(2, ["list"], { cwd })).stderr;
  assert.match(
    await refusal(cluster()),
    /monkey\.yaml:\d+: audits\[0\]\.golden cannot be used: there is no recording/,
  );
  assert.match(await refusal(await recorded({}, [{ ...ASKS_WORD, args: "a=b" }])), /an audit boots nothing/);
  assert.match(
    await refusal(await recorded({ audits: [{ ...AUDIT, expect: "none" }] })),
    /expect has no meaning here/,
  );
});
