// A line server that misbehaves to order. Usage: node server.mjs PORT [KEY=VALUE...]
import { randomBytes, randomUUID } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

const [port, ...pairs] = process.argv.slice(2);
const options = Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
const { mode, word = "hello", host = "127.0.0.1", extra = "" } = options;
const clients = new Set();

const COMMANDS = {
  word: () => `word ${word}\r\n${extra}`,
  echo: (text) => `${text}\r\n`,
  bytes: (hex) => Buffer.from(hex, "hex"),
  file: (path) => `${readFileSync(path, "utf8").trim()}\r\nend\r\n`,
  list: (path) => `${readdirSync(path).sort().join(" ")}\r\nend\r\n`,
  write: (path) => writeFileSync(path, "") ?? "written\r\n",
  where: () => `${hostname()} ${process.getuid()} ${port}\r\n`,
  token: () => `id ${randomUUID()} key ${randomBytes(16).toString("hex")} of 3\r\n`,
  blob: () => Buffer.concat([Buffer.from([0, 1]), randomBytes(8), Buffer.from([0, 2])]),
  who: () => `${clients.size} here\r\n`,
  tell(text, socket) {
    for (const other of clients) if (other !== socket) other.write(`told ${text}\r\n`);
  },
  quit: (_, socket) => void socket.end("bye\r\n"),
  exit: (status) => process.exit(Number(status)),
  async meet(folder) {
    writeFileSync(`${folder}/${randomUUID()}`, "");
    while (readdirSync(folder).length < 2) await sleep(10);
    return "met\r\n";
  },
};

async function answer(socket, line) {
  const [name, argument] = line.split(/ (.*)/s);
  if (mode === "mute") return;
  if (mode === "dies") {
    console.error("out of cheese");
    process.exit(7);
  }
  if (mode === "slow") await sleep(400);
  const reply = Buffer.from((await COMMANDS[name]?.(argument, socket)) ?? "");
  if (mode !== "dribbles") return void (reply.length > 0 && socket.write(reply));
  for (const byte of reply) {
    socket.write(Buffer.from([byte]));
    await sleep(1);
  }
}

createServer({ noDelay: true }, async (socket) => {
  clients.add(socket);
  socket.on("error", () => {}).on("close", () => clients.delete(socket));
  if (options.banner) socket.write(`${options.banner}\r\n`);
  if (mode === "drips") setInterval(() => socket.write("drip\r\n"), 5);
  if (mode === "floods") {
    const pour = () => socket.write("flood\r\n".repeat(10_000), (error) => error || setImmediate(pour));
    pour();
  }
  let [unread, turn] = ["", Promise.resolve()];
  socket.setEncoding("utf8").on("data", (text) => {
    const lines = (unread + text).split("\r\n");
    unread = lines.pop();
    for (const line of lines) turn = turn.then(() => answer(socket, line));
  });
}).listen(Number(port), host, () => console.log("ready"));
