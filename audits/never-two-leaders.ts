import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "never-two-leaders",
  summary: "Two nodes never lead at once, in a partition or out of one.",
  probe: "leader",
  expect: "at-most-one",
});
