import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { SUBJECTS } from "../../bench/capture-subjects.js";
import { needsProgram } from "../support/available.js";
import { scratch } from "../support/scratch.js";
import { captureIn } from "./kit.js";

/** What shows that the traffic reached each program, and that it came to its end. */
const TRACES = {
  "a TCP and UDP daemon": [
    /< udp1.message\({"\$hex":"0bff00"}/,
    /> conn\d.write\("hello née 5\\n"\)/,
    /"stopped with a drift/,
  ],
  "a node:http server": [/< tcp1.connection\("conn8"\)/, /Date: \w+, \d+/, /\\"count\\":64,/],
  "an Express application": [/\\"id\\":32,/, /Error: no luck.*express-app.cjs:\d+/],
  "a fetch client": [/> dns.getaddrinfo\("localhost"/, /stdout.write.*\\"body\\":\\"4 3\\"/],
  "a program with every effect": [
    /127\.0\.0\.7/,
    /input some input/,
    /'ne!t'/,
    /one more thing/,
    /process.exit\(7\)\n$/,
  ],
};

for (const node of [process.execPath, ...(process.env.NEWER_NODES ?? "NEWER_NODES").split(":")]) {
  describe(`playback on ${node}`, { ...needsProgram(node), concurrency: 2 }, () => {
    for (const [name, subject] of Object.entries(SUBJECTS)) {
      it(`is stable for ${name}, and writes none of its files`, async () => {
        const life = captureIn(scratch());
        await subject(node, life.file);
        for (const trace of [...TRACES[name], /> process.exit\([07]\)\n$/])
          assert.ok(trace.test(life.text), `${trace}`);
        for (const made of ["drift", "made"]) rmSync(join(life.cwd, made), { recursive: true, force: true });
        await life.isStable();
        assert.deepEqual(readdirSync(life.cwd).sort(), ["app.capture", "copy"]);
      });
    }
  });
}
