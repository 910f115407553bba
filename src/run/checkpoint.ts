import type { Audit } from "../system/model.js";
import { askingAudits, runAudits } from "./auditor.js";
import type { Episode } from "./episode.js";
import { settle } from "./settling.js";
import { auditVitals } from "./vitals.js";

/** Settles, audits and flushes. After it, all that the cluster has logged so far has been ruled on. */
export async function checkpoint(episode: Episode, ownAudits: readonly Audit[] = []): Promise<void> {
  const { system, cluster } = episode.rig;
  await episode.waits.during(async () => {
    await settle(episode);
    await runAudits(episode, system.audits);
    await runAudits(episode, ownAudits);
  });
  await auditVitals(episode);
  // Settling by silence ends with a flush, and the log needs no other unless the system has been asked since.
  const hasAsked = system.roles.some(
    ({ probes, commands, signals }) =>
      commands.status || signals.settled || Object.values(probes).some(Boolean),
  );
  if (hasAsked || askingAudits(episode, [...system.audits, ...ownAudits]).length > 0) await cluster.flush();
  episode.signal.throwIfAborted();
}
