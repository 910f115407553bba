// Clients through ioredis. Each uses the data node that it is tied to for as long as that takes itself for the
// primary, as any client does that is cut off along with it.
import { type ClientContext, defineWorkload } from "fuzzy-monkey";

/** The errors with which Redis turns a command away untried. */
const REFUSALS = /^(READONLY|NOREPLICAS|LOADING|MASTERDOWN|OOM|MISCONF|EXECABORT)/;

interface Primary {
  write(command: string, ...args: (string | number)[]): Promise<unknown>;
  read(command: string, ...args: (string | number)[]): Promise<unknown>;
}

async function connect({ forward, refuse, abortSignal }: ClientContext): Promise<Primary> {
  const { Redis } = await import("ioredis");
  // A command that was sent again could take effect twice.
  const once = { retryStrategy: () => null, enableOfflineQueue: false, autoResendUnfulfilledCommands: false };
  const redis = new Redis({ ...(await forward()), ...once, lazyConnect: true, enableReadyCheck: false });
  redis.on("error", () => {});
  abortSignal.addEventListener("abort", () => redis.disconnect());
  await redis.connect();
  const write: Primary["write"] = (command, ...args) =>
    redis
      .call(command, ...args)
      .catch((error: Error) =>
        REFUSALS.test(error.message) ? refuse(error.message) : Promise.reject(error),
      );
  // A node that is down fails this, and not a write, whose outcome would be unknown.
  await write("ping");
  return {
    write,
    async read(command, ...args) {
      const [[, role] = [], [error, result] = []] =
        (await redis
          .multi()
          .role()
          .call(command, ...args)
          .exec()) ?? [];
      if (error) throw error;
      return (role as string[])[0] === "master" ? result : refuse("not the primary");
    },
  };
}

export default [
  defineWorkload({
    name: "set",
    type: "set",
    roles: ["data"],
    async client(context) {
      const { read, write } = await connect(context);
      // A list, since a set of Redis would hide a duplicate.
      return {
        read: (key) => read("lrange", key, 0, -1),
        add: (key, element) => write("rpush", key, element),
      };
    },
  }),
  defineWorkload({
    name: "register",
    type: "register",
    roles: ["data"],
    async client(context) {
      const { read, write } = await connect(context);
      return { read: (key) => read("get", key), write: (key, value) => write("set", key, value) };
    },
  }),
  defineWorkload({
    name: "counter",
    type: "counter",
    roles: ["data"],
    async client(context) {
      const { read, write } = await connect(context);
      return { read: (key) => read("get", key), add: (key, amount) => write("incrby", key, amount) };
    },
  }),
];
