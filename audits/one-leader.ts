import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "one-leader",
  summary: "Exactly one node says that it leads.",
  probe: "leader",
  expect: "exactly-one",
  when: "eventually",
});
