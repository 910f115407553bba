import { formatDuration } from "../../base/duration.js";
import type { RecordedRun } from "../recorded-run.js";
import { describeCalls } from "../wording.js";
import { type Section, table, timelineLink } from "./parts.js";

export function outagesSection({ tally, played }: RecordedRun): Section {
  const rows = [...tally.outages]
    .sort(([, a], [, b]) => b.longestMs - a.longestMs)
    .map(([action, { times, totalMs, longestMs, longestIn }]) => {
      const place = played.findIndex(({ isTest, iteration }) => isTest && iteration === longestIn);
      const link = place < 0 ? "" : timelineLink(place, `${longestIn}: ${played[place]?.name}`);
      return [action, times, formatDuration(totalMs / times), formatDuration(longestMs), link];
    });
  const numbers = ["Times", "Mean outage", "Longest"].map((title) => ({ title, isNumber: true }));
  return {
    id: "outages",
    title: "Outages",
    lead: `An outage is the longest that no write succeeded after an action. ${describeCalls(tally).join()}.`,
    body: table("Outages", [{ title: "After" }, ...numbers, { title: "Longest ended in" }], rows),
  };
}
