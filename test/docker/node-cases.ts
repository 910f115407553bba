// What must hold of nodes on every engine, beyond the conformance suite.
import assert from "node:assert/strict";
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { bareDockerfile } from "../support/images.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { toy } from "../support/toy.js";

/** It is ready once it has heard a broadcast and a multicast from another node. */
const BEACON = `const socket = require("dgram").createSocket("udp4"), heard = new Set();
socket.on("message", (text, { address }) => address !== process.argv[2] && !heard.has(\`\${text}\`) && heard.add(\`\${text}\`).size === 2 && console.log("ready"));
socket.bind(5000, () => {
  socket.setBroadcast(true);
  socket.addMembership("239.1.2.3");
  setInterval(() => ["255.255.255.255", "239.1.2.3"].forEach((to) => socket.send(to, 5000, to)), 50);
});`;

export function nodeCases() {
  it("runs an image with no shell as its own user, with multicast, limits and audits", async () => {
    const dockerfile = await bareDockerfile("fuzzy-monkey/demo", ["/usr/bin/node"], "/usr/share/nodejs");
    // BusyBox has a command of that name too.
    const Dockerfile = `${dockerfile}COPY --from=full /usr/bin/node /usr/local/bin/httpd\nUSER 65532\n`;
    const keys = {
      image: { dockerfile: "Dockerfile" },
      start: "httpd {here}/beacon.cjs {ip}",
      audits: [{ name: "tools", run: "{here}/check.sh", expect: "all" }],
    };
    const cwd = toy(keys, {
      Dockerfile,
      "beacon.cjs": BEACON,
      "check.sh":
        '#!/usr/bin/env sh\n[ "$(id -u)" = 65532 ] && logger checked && test ! -e /etc/debian_version\n',
    });
    for (const path of [cwd, join(cwd, "check.sh")]) chmodSync(path, 0o755);
    const tests = ["restart", "crash", "slow-node", "memory-pressure"];
    const run = await monkey(0, ["run", "--sequence", tests.join(), "--iterations", "4", "--seed", "1"], {
      cwd,
    });
    assert.equal(run.summary.passed, 4, run.output);
    assert.match(run.file("cluster.log"), /n3 .*checked/);
  });

  it("refuses an image for another processor, with the cure", async () => {
    const program = Buffer.alloc(4096);
    // The header of a program for IBM Z.
    program.write("7f454c46020201000000000000000000000200160000000100", "hex");
    const folder = scratch({ server: program });
    chmodSync(join(folder, "server"), 0o755);
    const cwd = toy({
      image: { dockerfile: join(folder, "Dockerfile"), platform: "linux/s390x" },
      start: "/server",
    });
    writeFileSync(join(folder, "Dockerfile"), 'FROM scratch\nCOPY server /server\nCMD ["/server"]\n');
    const run = await monkey(3, ["run"], { cwd });
    assert.match(
      run.stderr,
      /is for s390x, but the Docker engine runs on \w+ and cannot emulate that\.\n *Use an image for/,
    );
  });
}
