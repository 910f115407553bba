// Clients of etcd's JSON gateway, over plain HTTP. Each calls only the member that it is tied to.
import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { type ClientContext, defineWorkload } from "fuzzy-monkey";

interface Answer {
  readonly kvs?: readonly { readonly value?: string }[];
  readonly succeeded?: boolean;
  readonly message?: string;
}

interface Gateway {
  values(key: string, end?: string): Promise<string[]>;
  put(key: string, value: number): Promise<unknown>;
  swap(key: string, from: number, to: number): Promise<boolean>;
}

const encode = (value: string | number): string => btoa(String(value));

async function connect({ node, forward, settings }: ClientContext): Promise<Gateway> {
  const address = await forward(node.ports.client);
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const post = async (path: string, body: object): Promise<Answer> => {
    const sent = request({ ...address, agent, path: `/v3/${path}`, method: "POST" }).on("error", () => {});
    const [response] = (await once(sent.end(JSON.stringify(body)), "response")) as [IncomingMessage];
    const answer = (await json(response)) as Answer;
    if (response.statusCode !== 200) throw new Error(answer.message);
    return answer;
  };
  // A member that does not listen yet fails this, and not a write, whose outcome would be unknown.
  await post("maintenance/status", {});
  const serializable = settings.reads === "serializable";
  return {
    async values(key, end) {
      const { kvs = [] } = await post("kv/range", {
        key: encode(key),
        range_end: end && encode(end),
        serializable,
      });
      return kvs.map(({ value = "" }) => atob(value));
    },
    put: (key, value) => post("kv/put", { key: encode(key), value: encode(value) }),
    async swap(key, from, to) {
      const compare = [{ key: encode(key), target: "VALUE", result: "EQUAL", value: encode(from) }];
      const success = [{ request_put: { key: encode(key), value: encode(to) } }];
      return (await post("kv/txn", { compare, success })).succeeded === true;
    },
  };
}

export default [
  defineWorkload({
    name: "register",
    type: "register",
    rate: 60,
    async client(context) {
      const { values, put, swap } = await connect(context);
      return {
        read: async (key) => (await values(key))[0],
        write: put,
        cas: (key, [from, to]) => swap(key, from, to),
      };
    },
  }),
  defineWorkload({
    name: "set",
    type: "set",
    rate: 30,
    async client(context) {
      const { values, put } = await connect(context);
      // "0" follows "/", so that range is all the keys below this one.
      return {
        read: (key) => values(`${key}/`, `${key}0`),
        add: (key, element) => put(`${key}/${element}`, element),
      };
    },
  }),
];
