import { createInterface } from "node:readline";
import { type ClientContext, defineWorkload } from "fuzzy-monkey";

/** The errors that a node gives before it has done anything. */
const REFUSALS = ["not the leader", "no lease"];

type Ask = (type: string, key: string, value?: unknown, old?: unknown) => Promise<string | undefined>;

async function connect({ dial, refuse }: ClientContext): Promise<Ask> {
  const socket = await dial();
  const lines = createInterface({ input: socket }).on("error", () => {});
  const replies = lines[Symbol.asyncIterator]();
  socket.on("close", () => lines.close());
  return async (type, key, value, old) => {
    socket.write(`${JSON.stringify({ type, key, value, old })}\n`);
    const { value: line, done } = await replies.next();
    if (done) throw new Error("the node hung up");
    const reply = JSON.parse(line) as { value?: string; error?: string };
    if (reply.error && REFUSALS.includes(reply.error)) refuse(reply.error);
    if (reply.error) throw new Error(reply.error);
    return reply.value;
  };
}

export default [
  defineWorkload({
    name: "register",
    type: "register",
    follow: true,
    async client(context) {
      const ask = await connect(context);
      return {
        read: (key) => ask("get", key),
        write: (key, value) => ask("set", key, value),
        cas: async (key, [from, to]) => (await ask("swap", key, to, from)) === String(from),
      };
    },
  }),
  defineWorkload({
    name: "kv",
    type: "kv",
    follow: true,
    async client(context) {
      const ask = await connect(context);
      return {
        get: (key) => ask("get", key),
        put: (key, value) => ask("set", key, value),
        append: (key, value) => ask("append", key, value),
      };
    },
  }),
  defineWorkload({
    name: "set",
    type: "set",
    follow: true,
    async client(context) {
      const ask = await connect(context);
      return { read: (key) => ask("get", key), add: (key, element) => ask("append", key, `${element},`) };
    },
  }),
  defineWorkload({
    name: "counter",
    type: "counter",
    follow: true,
    async client(context) {
      const ask = await connect(context);
      return {
        read: async (key) => (await ask("get", key))?.length,
        add: (key, amount) => ask("append", key, "+".repeat(amount)),
      };
    },
  }),
];
