import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { golden } from "fuzzy-monkey/golden";
import { parse, stringify } from "yaml";
import { needsProgram } from "../support/available.js";
import { monkey } from "../support/monkey.js";
import { changes, example, goldenFolder, spec } from "./kit.js";

process.env.PATH += ":/usr/sbin";

function run({ folder, keys }, more = {}) {
  writeFileSync(join(folder, "golden.yaml"), stringify({ ...keys, ...more }));
  return golden(folder);
}

const verdictsOf = ({ sessions }) => sessions.map(({ verdict }) => verdict);

describe("ngircd", needsProgram("ngircd"), () => {
  const irc = example("irc", "golden.yaml");

  test("agrees with itself under the masks that are learned, which are the example's", async () => {
    writeFileSync(join(irc.folder, "golden.yaml"), stringify({ ...irc.keys, masks: [] }));
    const { masks } = parse(
      (await monkey(0, ["golden", "--learn", "--runs", "3"], { cwd: irc.folder })).stdout,
    );
    assert.deepEqual(masks, irc.keys.masks);
    const result = await run(irc, { masks });
    assert.deepEqual([verdictsOf(result), result.unusedMasks], [["pass", "pass", "pass"], []]);
  });

  test("fails at the one line that a changed configuration changes", async () => {
    const config = readFileSync(join(irc.folder, "ngircd.conf"), "utf8").replace(
      "Golden sessions",
      "Changed",
    );
    const result = await run(irc, { candidate: { ...irc.keys.candidate, config } });
    assert.deepEqual(verdictsOf(result), ["pass", "pass", "fail"]);
    assert.match(result.sessions[2].message, /at step 1 \(alice: send "WHOIS bob/);
    assert.deepEqual(changes(result.sessions[2]), [
      "- :irc.example.test 312 alice bob irc.example.test :Golden sessions\\r\\n",
      "+ :irc.example.test 312 alice bob irc.example.test :Changed\\r\\n",
    ]);
  });

  test("differs from InspIRCd from its first line on", needsProgram("inspircd"), async () => {
    const candidate = {
      start: "inspircd --nofork --nopid --config {config}",
      config: "inspircd.conf",
    };
    const { sessions } = await run(irc, { candidate });
    assert.match(changes(sessions[0])[0], /^- \S+ 001 alice :Welcome to the Internet Relay Network/);
    assert.ok(changes(sessions[1]).includes("+ :alice!alice@127.0.0.1 PRIVMSG #golden :hello\\r\\n"));
    assert.ok(changes(sessions[2]).includes("+ :irc.example.test 318 alice bob :End of /WHOIS list.\\r\\n"));
  });
});

describe("Redis 7.0", needsProgram("redis-server"), () => {
  const redis = "redis-server --port {port} --save ''";

  test("and Valkey agree where they should", needsProgram("valkey-server"), async () => {
    const result = await run(example("redis", "agree.yaml"));
    assert.deepEqual([result.verdict, result.unusedMasks], ["pass", []], JSON.stringify(result));
  });

  test("and Valkey differ where they are known to", needsProgram("valkey-server"), async () => {
    const [score, set, multi, script] = (await run(example("redis", "differ.yaml"))).sessions.map((one) =>
      changes(one).join("\n"),
    );
    assert.match(score, /^- 0\.10000000000000001\\r[\s\S]*^\+ 0\.1\\r/m);
    assert.match(set, /^- hashtable[\s\S]*^\+ listpack/m);
    assert.match(multi, /^- -ERR MULTI calls can not be nested[\s\S]*^- \*0[\s\S]*^\+ -EXECABORT/m);
    assert.match(script, /^- -NOSCRIPT No matching script\. Please use EVAL\.[\s\S]*^\+ -NOSCRIPT/m);
  });

  test("takes the sends of two clients in the script's order", async () => {
    const items = [..."abcdefghijklmnopqrst"];
    const steps = [
      ...items.map((item, at) => ({ client: ["al", "bo"][at % 2], send: `RPUSH list ${item}` })),
      { client: "al", send: "LRANGE list 0 -1", until: "t" },
      { client: "bo", until: ":20" },
    ];
    const sessions = [
      { name: "order", clients: ["al", "bo"], steps, sanity: items.join("\\r\\n\\$1\\r\\n") },
    ];
    assert.equal((await golden(spec({ reference: redis, candidate: redis, sessions }))).verdict, "pass");
  });

  test("has its clock and its client's age learned, but not the order of a set", async () => {
    const asks = (...lines) => [...lines.map((send) => ({ send })), { send: "PING", until: "PONG" }];
    const members = Array.from({ length: 26 }, (_, at) => String.fromCharCode(97 + at)).join(" ");
    const sessions = [
      { name: "time", steps: [{ send: "TIME\nLASTSAVE\nPING", until: "PONG" }] },
      { name: "info", steps: asks("CLIENT INFO") },
      { name: "set", steps: asks(`SADD s ${members}\nSMEMBERS s`) },
    ];
    const keys = { reference: redis, candidate: redis, sessions };
    const { stdout, stderr } = await monkey(3, ["golden", "--learn", "--runs", "4"], {
      cwd: goldenFolder(keys),
    });
    assert.match(stderr, /ok +time.*\nok +info.*\nINVALID set.*\n.*the order of lines varies/);
    assert.match(stdout, /\(\?<=age=\)\\d\+/);
    const result = await golden(spec({ ...keys, masks: parse(stdout).masks }), { only: ["time", "set"] });
    assert.deepEqual(verdictsOf(result), ["pass", "fail"], stdout);
  });
});
