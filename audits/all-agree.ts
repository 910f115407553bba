import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "all-agree",
  summary: "All nodes with quorum hold the same data.",
  probe: "data",
  expect: "same-output",
  needsQuorum: true,
});
