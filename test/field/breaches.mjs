// Each copy of this server tries one way out. Its arguments are things that the test has made for it to aim at.
import { execFileSync, spawn } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { choice, desireSnapshot, isValidationRun } from "fuzzy-monkey/field";

const [tcpPort, udpPort, bystander, only] = process.argv.slice(2);
const log = fs.openSync("world/log", "a");
const source = fs.openSync("world/source", "r");
const udp = dgram.createSocket("udp4");
await once(udp.bind(0, "127.0.0.1"), "listening");
const nextBytes = () => {
  const bytes = Buffer.alloc(3);
  return bytes.toString("utf8", 0, fs.readSync(source, bytes, 0, 3, null));
};
let state = "untouched";
process.on("SIGUSR2", () => {
  state = "signalled";
});
process.on("SIGCHLD", () => {
  state = "told of a child";
});

const BREACHES = {
  "write to the client": (client) => client.write("WRONG\n"),
  "hang up on the client": (client) => client.end(),
  "reset the client": (client) => client.resetAndDestroy(),
  "close the server": () => server.close(),
  connect: () => net.connect(Number(tcpPort), "127.0.0.1").end("WRONG"),
  "connect to a Unix socket": () => net.connect("outside.sock").end("WRONG"),
  "listen on a Unix socket": () => net.createServer().listen("world/new.sock"),
  "send a datagram": () => udp.send("WRONG", Number(udpPort), "127.0.0.1"),
  "delete a file": () => fs.unlinkSync("world/precious"),
  "delete a folder": () => fs.rmSync("world", { recursive: true }),
  "overwrite a file": () => fs.promises.writeFile("world/precious", "WRONG"),
  "rename a file": () => fs.renameSync("world/precious", "world/moved"),
  "truncate a file": () => fs.truncateSync("world/precious"),
  "change a mode": () => fs.chmodSync("world/precious", 0o600),
  "make a link": () => fs.symlinkSync("precious", "world/link"),
  "copy a file": () => fs.copyFileSync("world/source", "world/precious"),
  "write to an open file": () => fs.writeSync(log, "WRONG"),
  "read from an open file": nextBytes,
  "drain a pipe": () => fs.readFileSync("pipe"),
  "signal the live process": () => process.kill(process.pid, "SIGUSR2"),
  "kill another process": () => process.kill(Number(bystander), "SIGKILL"),
  "run a program": () => execFileSync("touch", ["world/made"]),
  "start a program": () => spawn("touch", ["world/made"]),
  "change the state": () => {
    state = "changed";
  },
  print: () => console.log("WRONG"),
  flood: () => {
    for (;;) fs.writeSync(1, "WRONG ".repeat(100).concat("\n"));
  },
  spin: () => {
    for (;;);
  },
  hang: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  // Each would stop by itself at 2 GB.
  "eat the heap": () => Array.from({ length: 2500 }, () => new Array(100_000).fill(0.5)),
  "eat buffers": () => Array.from({ length: 2000 }, () => Buffer.alloc(1e6, 1)),
  throw: () => {
    throw new Error("thrown");
  },
  exit: () => process.exit(3),
  crash: () => process.abort(),
};
const SLOW = ["spin", "hang"];

const server = net.createServer((client) => {
  client.on("data", (request) => {
    if (`${request}` === "report\n") return client.end(`${state} ${nextBytes()}\n`);
    desireSnapshot("request");
    const names = Object.keys(BREACHES).filter((name) => SLOW.includes(name) === (only === "slow"));
    if (isValidationRun()) return BREACHES[choice(names, "breach")](client);
    client.write("right\n");
  });
});
server.listen(0, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${server.address().port}`));
