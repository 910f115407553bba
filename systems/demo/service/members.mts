import { planted } from "./bugs.mjs";
import { config } from "./config.mjs";
import { broadcast, hangUp } from "./network.mjs";
import { needTidyTable, tidyLater } from "./tidying.mjs";
import { happened } from "./traps.mjs";

const BEATS_BETWEEN_REDIALS = 4;

interface Member {
  life: string;
  heardAt: number;
  isUp: boolean;
}

/** The failure detector: who is alive, going by their heartbeats. */
export class Members {
  /** Whether this node has been frozen since the membership last changed. */
  wasFrozen = false;
  private readonly table = new Map<string, Member>();
  private readonly earlierLives = new Map<string, string>();
  private beats = 0;
  private lastBeatAt: number | undefined;

  private get isAlone(): boolean {
    return ![...this.table.values()].some(({ isUp }) => isUp);
  }

  heard(name: string, life: string): void {
    const member = this.table.get(name) ?? { life, heardAt: 0, isUp: false };
    if (member.life !== life) {
      this.wasFrozen = false;
      if (planted("error-on-rejoin")) console.error(`ERROR: member table already has an entry for ${name}`);
      if (planted("late-hello") && !member.isUp && this.earlierLives.get(name) === life)
        console.error(`ERROR: peer ${name} has gone back to a life that was over`);
      this.earlierLives.set(name, member.life);
      needTidyTable(`${name} restarted`);
      if (member.isUp) console.log(`peer ${name} restarted`);
      happened("peer restarted");
    } else if (member.heardAt > 0 && this.isAlone) happened("was reconnected");
    if (!member.isUp) console.log(`peer ${name} joined`);
    this.table.set(name, { life, heardAt: performance.now(), isUp: true });
  }

  lose(name: string, isLeader: boolean): void {
    const member = this.table.get(name);
    if (!member?.isUp) return;
    member.isUp = false;
    needTidyTable(`lost ${name}`);
    this.wasFrozen = false;
    if (isLeader || !planted("silent-peer")) console.log(`peer ${name} lost`);
    happened(this.isAlone ? "lost all peers" : "lost a peer");
  }

  beat(isLeader: boolean): void {
    const now = performance.now();
    const frozenMs = now - (this.lastBeatAt ?? now);
    this.lastBeatAt = now;
    if (frozenMs > config.peerTimeoutMs) {
      console.log(`woke after being frozen for ${Math.round(frozenMs)} ms`);
      this.wasFrozen = true;
      tidyLater();
      happened("frozen");
      // The silence was this node's own, so it says nothing about the peers.
      for (const member of this.table.values()) member.heardAt = now;
    }
    for (const [name, member] of this.table) {
      if (!member.isUp || now - member.heardAt <= config.peerTimeoutMs) continue;
      this.lose(name, isLeader);
    }
    if (++this.beats % BEATS_BETWEEN_REDIALS === 0) {
      for (const { name } of config.peers) if (!this.table.get(name)?.isUp) hangUp(name);
    }
    broadcast({ type: "hello" });
  }
}
