import type { Audit } from "../system/model.js";
import { runAudits } from "./auditor.js";
import type { Episode } from "./episode.js";
import { settle } from "./settling.js";
import { auditVitals } from "./vitals.js";

/** Settles, audits and flushes. After it, all that the cluster has logged so far has been ruled on. */
export async function checkpoint(episode: Episode, ownAudits: readonly Audit[] = []): Promise<void> {
  const { system, cluster } = episode.rig;
  await settle(episode);
  await runAudits(episode, system.audits);
  await runAudits(episode, ownAudits);
  await auditVitals(episode);
  await cluster.flush();
  episode.signal.throwIfAborted();
}
