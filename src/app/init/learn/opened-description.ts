import { isMap } from "../../../base/schema/shapes.js";
import type { Source } from "../../../base/schema/source.js";
import type { Role } from "../../../system/system.js";
import { AT_ONCE } from "../draft.js";
import type { LearningTarget } from "./learn.js";

interface Opened extends Pick<LearningTarget, "data" | "hasRoles"> {
  readonly source: Source;
  /** Whether its `ready` is no more than what `init` guesses. */
  isGuessed(role: Role): boolean;
}

/** A user's description as learning takes it, which may still lack `ready`. */
export function openedUp(source: Source): Opened {
  const data = (isMap(source.data) ? source.data : {}) as Record<string, unknown>;
  const { signals = {} } = data;
  const opened =
    isMap(source.data) && isMap(signals) ? { ...data, signals: { ready: AT_ONCE, ...signals } } : source.data;
  return {
    source: { ...source, data: opened },
    data,
    hasRoles: isMap(data.roles) && Object.keys(data.roles).length > 0,
    isGuessed: ({ signals: { ready } }) =>
      ready?.probe?.way === "port" || ready?.probe?.question === AT_ONCE.run,
  };
}
