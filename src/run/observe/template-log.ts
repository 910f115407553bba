import type { LinesEvent } from "../../journal/events.js";
import { NO_SECRETS } from "../../journal/secrets.js";
import type { LogStore } from "../../log/store.js";
import { TemplateMiner } from "../../log/templates/template-miner.js";

/** Of each test, so many lines are read, and so many pairs of a template and a node are kept. */
const [MOST_READ, MOST_KEPT] = [20_000, 2000];

/** Notes which kinds of line each node logs in a test, so that this outlasts the log itself. */
export class TemplateLog {
  private readonly miner = new TemplateMiner();
  private told = 0;

  /** Returns the means to stop, which gives what was seen. */
  begin(store: LogStore, secrets = NO_SECRETS): () => LinesEvent {
    const since = Date.now();
    const seen = new Map<string, LinesEvent["seen"][number]>();
    let read = 0;
    const stop = store.subscribe((record) => {
      const { node = "", time } = record;
      if (++read > MOST_READ || seen.size === MOST_KEPT) return;
      const id = this.miner.idOf(secrets.inText(record.message));
      if (id !== undefined && !seen.has(`${id} ${node}`)) seen.set(`${id} ${node}`, [id, node, time - since]);
    });
    return () => {
      stop();
      const firstId = this.told;
      const templates = this.miner.templates.slice(firstId);
      this.told += templates.length;
      return { type: "lines", since, firstId, templates, seen: [...seen.values()] };
    };
  }
}
