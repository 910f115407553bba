import type { Lost } from "../../backends/linux/disk/terms.js";
import type { LogRecord } from "../../log/record.js";
import { BoundedRegex } from "../../log/regex/bounded.js";
import type { Known } from "../../system/schema/pattern.js";
import type { System } from "../../system/system.js";
import type { ObservedCluster } from "../observe/observed-cluster.js";

export function knownUnderSettings({ known, settings }: System): Known[] {
  return known.filter((entry) =>
    Object.entries(entry.settings ?? {}).every(([key, value]) => settings[key] === value),
  );
}

/** Tells which entries under `known` hold for an episode, by what happens in it. */
export class KnownWatch {
  private readonly metDuring = new Set<Known>();
  private readonly metLogged = new Set<Known>();

  constructor(private readonly observed: ObservedCluster) {}

  get entries(): Known[] {
    return knownUnderSettings(this.observed.system).filter(
      (entry) => (!entry.during || this.metDuring.has(entry)) && (!entry.logged || this.metLogged.has(entry)),
    );
  }

  /** What has happened in a test holds for the recovery from it too, and for a shutdown that comes in place of a rebuild. */
  carryOn({ metDuring, metLogged }: KnownWatch): void {
    for (const entry of metDuring) this.metDuring.add(entry);
    for (const entry of metLogged) this.metLogged.add(entry);
  }

  /** Returns the means to stop. */
  start(): () => void {
    const { cluster, system } = this.observed;
    const onChange = (): void => {
      for (const entry of system.known)
        if (entry.during?.some((kind) => cluster.faults.involves(kind))) this.metDuring.add(entry);
    };
    const logging = knownUnderSettings(system).filter(({ logged }) => logged);
    const hear = (text: string): void => {
      for (const entry of logging)
        if (entry.logged && BoundedRegex.of(entry.logged).test(text)) this.metLogged.add(entry);
    };
    const onLost = (_: unknown, { files }: Lost): void => {
      for (const { path } of files) hear(`lost ${path}`);
    };
    const onRecord = (record: LogRecord): void => hear(record.message);
    onChange();
    cluster.on("action", onChange).on("change", onChange).on("lost", onLost);
    const unsubscribe = logging.length > 0 ? cluster.store.subscribe(onRecord) : undefined;
    return () => {
      cluster.off("action", onChange).off("change", onChange).off("lost", onLost);
      unsubscribe?.();
    };
  }
}
