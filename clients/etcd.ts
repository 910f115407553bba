// A client for etcd, over gRPC. It calls only the member that it is attached to.
import { defineClient } from "fuzzy-monkey";

/**
 * The errors that come before a request is proposed, or that say that it was dropped. After a time-out or a change of
 * leader a write may still commit, and one that exceeds the quota may be applied in spite of its error.
 */
const UNPROPOSED =
  /etcdserver: (?:too many requests|request is too large|permission denied)|raft proposal dropped/;

export default defineClient({
  types: ["register", "kv", "set"],
  options: { user: "", password: "", reads: ["linearizable", "serializable"] },
  async connect({ forward, refuse, abortSignal }, { user: username, password, reads }) {
    const [{ default: driver }, { default: policies }] = [await import("etcd3"), await import("cockatiel")];
    const { host, port } = await forward();
    const etcd = new driver.Etcd3({
      hosts: `${host}:${port}`,
      auth: username ? { username, password } : undefined,
      // A request that was sent again could take effect twice.
      faultHandling: { host: () => policies.noop, global: policies.noop },
      grpcOptions: {
        "grpc.enable_retries": 0,
        "grpc.enable_http_proxy": 0,
        "grpc.use_local_subchannel_pool": 1,
      },
    });
    abortSignal.addEventListener("abort", () => etcd.close());
    // A member that does not listen yet fails this, and not a write, whose outcome would be unknown.
    await etcd.maintenance.status();
    const judge = (error: Error): Promise<never> =>
      UNPROPOSED.test(error.message) ? refuse(error.message) : Promise.reject(error);
    // An empty end is not the same as none: it takes in every later key.
    const values = async (key: string, end?: string): Promise<Buffer[]> => {
      const range = {
        key: Buffer.from(key),
        ...(end && { range_end: Buffer.from(end) }),
        serializable: reads === "serializable",
      };
      return (await etcd.kv.range(range)).kvs.map(({ value }) => value);
    };
    const read = async (key: string): Promise<unknown> => (await values(key))[0];
    const write = (key: string, value: string | number): Promise<unknown> =>
      etcd.put(key).value(value).exec().catch(judge);
    const cas = async (key: string, [from, to]: readonly [number, number]): Promise<boolean> => {
      const swap = etcd.if(key, "Value", "==", `${from}`).then(etcd.put(key).value(to));
      return (await swap.commit().catch(judge)).succeeded;
    };
    return {
      register: { read, write, cas },
      kv: { get: read, put: write },
      // "0" follows "/", so that range is all the keys below this one.
      set: {
        read: (key) => values(`${key}/`, `${key}0`),
        add: (key, element) => write(`${key}/${element}`, element),
      },
    };
  },
});
