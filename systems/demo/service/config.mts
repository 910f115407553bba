import { parseArgs } from "node:util";

export interface Address {
  readonly name: string;
  readonly ip: string;
  readonly port: number;
}

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: {
    name: text,
    ip: text,
    port: text,
    peers: text,
    data: text,
    beat: text,
    batch: text,
    compact: text,
    bug: text,
  },
});

function addressOf(peer: string): Address {
  const [name = "", ip = "", port] = peer.split(/[=:]/);
  return { name, ip, port: Number(port) };
}

const peers = (values.peers ?? "").split(",").filter(Boolean).map(addressOf);
const beatMs = Number(values.beat ?? 50);

export const config = {
  self: addressOf(`${values.name}=${values.ip}:${values.port}`),
  peers,
  majority: Math.floor((peers.length + 1) / 2) + 1,
  folder: values.data ?? ".",
  bugs: (values.bug ?? "").split(","),
  release: process.env.DEMO_RELEASE ?? "1",
  /** The most entries in one message to a follower. */
  batch: Number(values.batch ?? 200),
  /** So many committed entries are replaced by a snapshot. */
  compactAfter: Number(values.compact ?? 500),
  beatMs,
  /** A leader's right to act, from the last heartbeat that a majority confirmed. */
  leaseMs: 6 * beatMs,
  /** How long a follower stays loyal to a silent leader. It must be longer than the lease. */
  electionMs: 8 * beatMs,
  peerTimeoutMs: 10 * beatMs,
} as const;
