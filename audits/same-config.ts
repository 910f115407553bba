import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "same-config",
  summary: "All nodes with quorum have the same configuration.",
  probe: "config",
  expect: "same-output",
  needsQuorum: true,
});
