import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import fc from "fast-check";
import { Markers } from "../../src/backends/linux/markers.js";
import { OutputLines } from "../../src/backends/linux/output-lines.js";
import { PIECE_BYTES } from "../../src/backends/linux/output-tag.js";
import { destination } from "../../src/backends/linux/ssh.js";
import { checkHosts } from "../../src/backends/ssh/abilities.js";
import { newClaim } from "../../src/backends/ssh/claim.js";
import { ownAddresses } from "../../src/backends/ssh/faults/firewall.js";
import { hostScript } from "../../src/backends/ssh/host-script.js";
import { frameEntry, isOfNode, parseEntry } from "../../src/backends/ssh/logs/log-entry.js";
import { OutputPieces } from "../../src/backends/ssh/logs/output-pieces.js";
import { parseHost } from "../../src/backends/ssh/site.js";
import { parseSurvey } from "../../src/backends/ssh/survey.js";
import { Framer } from "../../src/log/syslog/framer.js";
import { SEEDED } from "../support/records.js";

const hostish = fc.string({ unit: fc.constantFrom(..."ab1.-@:=_ \n;$%/") });

test("a host is read back from its parts", () => {
  const name = fc.stringMatching(/^[a-z\d][a-z\d.-]{0,12}$/);
  const [user, port, ip] = [name, fc.integer({ min: 1, max: 65_535 }), fc.ipV4()].map((part) =>
    fc.option(part, { nil: undefined }),
  );
  const property = fc.property(name, user, port, ip, (name, user, port, ip) => {
    const label = `${user ? `${user}@` : ""}${name}${port ? `:${port}` : ""}`;
    assert.deepEqual(parseHost(ip ? `${label}=${ip}` : label), { label, name, user, port, ip });
  });
  fc.assert(property, SEEDED);
});

test("no host becomes an option, or more than a word", () => {
  const property = fc.property(hostish, (text) => {
    const host = parseHost(text);
    const values = host ? destination(host).filter((word) => !["--", "-l", "-p"].includes(word)) : [];
    for (const word of values) assert.match(word, /^\w[\w.@-]*$/);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000, examples: [["-oProxyCommand=x"], ["a@-b"], ["-a@b"]] });
});

test("an output comes through whole, however it is cut, and ends with its status", () => {
  const sizes = [1, 30, PIECE_BYTES - 10, PIECE_BYTES, PIECE_BYTES + 1, 2 * PIECE_BYTES, 40_000];
  const lines = fc.array(fc.constantFrom(...sizes), { maxLength: 5 });
  const property = fc.property(
    lines,
    fc.boolean(),
    fc.integer({ min: 7, max: 20_000 }),
    (lengths, ends, step) => {
      const written = lengths.map((length, at) => `${at}`.repeat(length));
      const bytes = Buffer.from(`${written.join("\n")}${ends ? "\n" : ""}lastword 137\nlate\n`);
      const read: string[] = [];
      const store = { append: (_, line, from, to) => read.push(line.toString("latin1", from, to)) };
      const [pieces, joiner] = [new OutputPieces("lastword"), new OutputLines(store, {}, new Markers())];
      for (let at = 0; at < bytes.length; at += step)
        for (const piece of pieces.push(bytes.subarray(at, at + step)))
          joiner.add(piece, 0, piece.length, piece.length === PIECE_BYTES);
      assert.deepEqual([read, pieces.status], [written, 137]);
    },
  );
  fc.assert(property, SEEDED);
});

test("any entry of a journal makes one frame, which ends in its message", () => {
  const field = fc.oneof(fc.string({ unit: "binary" }), fc.array(fc.nat(255)), fc.jsonValue());
  const entry = fc.record({ MESSAGE: field, PRIORITY: field, SYSLOG_IDENTIFIER: field, SYSLOG_PID: field });
  const property = fc.property(fc.oneof(entry.map(JSON.stringify), fc.json(), fc.string()), (line) => {
    const parsed = parseEntry(line);
    if (!parsed) return;
    const frames: Buffer[] = [];
    new Framer((bytes, from, to) => frames.push(bytes.subarray(from, to))).push(frameEntry(parsed));
    assert.equal(frames.length, 1);
    // The receiver takes a line end off.
    const trimmed = (bytes) => bytes.toString("latin1").replace(/[\0\r\n]+$/, "");
    assert.ok(trimmed(frames[0]).endsWith(trimmed(parsed.message)));
  });
  fc.assert(property, { ...SEEDED, numRuns: 500 });
});

test("a node's entries are those of its units and of logins", () => {
  const isKept = (fields) => isOfNode(parseEntry(JSON.stringify({ MESSAGE: "m", ...fields })), ["a.service"]);
  const kept = [
    {},
    { _SYSTEMD_UNIT: "session-4.scope" },
    { _SYSTEMD_UNIT: "a.service", SYSLOG_FACILITY: "4" },
  ];
  const dropped = [{ _SYSTEMD_UNIT: "b.service" }, { _TRANSPORT: "kernel" }, { SYSLOG_FACILITY: "10" }];
  assert.deepEqual([...kept, ...dropped].map(isKept), [true, true, true, false, false, false]);
});

function surveyed(written, rows, noise = "") {
  const lines = ["system Linux", `boot ${written}`, ...rows].map((row) => `fuzzy-monkey-survey ${row}\n`);
  return parseSurvey(parseHost(written), `${noise}\n${lines.join(`${noise}\n`)}`);
}

test("a survey is read past whatever a login prints", () => {
  const rows = ["connection 10.0.0.9 5000 10.0.0.1 2222", "address 10.0.0.1 eth0 9000", "can root"];
  const property = fc.property(fc.string({ unit: "binary" }), (noise) => {
    const { ip, sshPort, addresses, can } = surveyed("a", rows, noise);
    assert.deepEqual(
      [ip, sshPort, addresses, [...can]],
      ["10.0.0.1", 2222, [{ ip: "10.0.0.1", device: "eth0", mtu: 9000 }], ["root"]],
    );
  });
  fc.assert(property, SEEDED);
});

test("hosts that cannot make a cluster are refused, with what to do", () => {
  const at = (ip) => [`connection x 1 ${ip} 22`];
  assert.throws(() => parseSurvey(parseHost("a"), "fuzzy-monkey-survey system FreeBSD"), /a runs FreeBSD/);
  assert.throws(() => surveyed("a", ["missing flock"]), /a lacks flock/);
  assert.throws(() => surveyed("a", at("fd00::1")), /as in a=10\.0\.0\.1/);
  const behindNat = ["a", "b"].map((name) => surveyed(name, at("10.0.2.15")));
  assert.throws(() => checkHosts(behindNat), /a and b both have the address 10\.0\.2\.15/);
  assert.throws(() => checkHosts([behindNat[0], surveyed("b", at("127.0.0.1"))]), /b has the address 127/);
  checkHosts([behindNat[0], surveyed("b=10.1.1.2", at("10.0.2.15"))]);
});

test("a cut spares an address that several hosts have", () => {
  const [a, b] = [1, 2].map((at) =>
    surveyed(`h${at}=10.0.0.${at}`, ["address 172.17.0.1 docker0", `address fd00::${at} eth0`]),
  );
  assert.deepEqual(ownAddresses(a, [a, b]), ["10.0.0.1", "fd00::1"]);
});

test("the host's script finds a tagged daemon, and no other process, under each shell", {
  skip: process.platform !== "linux",
}, () => {
  const claim = newClaim();
  for (const shell of [["sh"], ["bash", "--posix"]]) {
    const trial = `${hostScript(claim).replace(/"\$@"; exit$/, "")}
      daemon=$(tag ${claim.node}; setsid env -i sleep 60 >/dev/null 2>&1 & echo $!)
      echo $daemon / $(members ${claim.node}) / $(members ${claim.id}) / $(sweep ${claim.node}; members ${claim.node})`;
    assert.match(
      spawnSync(shell[0], [...shell.slice(1), "-c", trial]).stdout.toString(),
      /^(\d+) \/ \1 \/ \/\n$/,
    );
  }
});
