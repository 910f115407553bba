import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "exactly-one-place",
  summary: "The resource runs on exactly one node.",
  probe: "owner",
  expect: "exactly-one",
  when: "eventually",
});
