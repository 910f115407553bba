import { defineAudit } from "fuzzy-monkey";

export default defineAudit({
  name: "at-most-one",
  summary: "The resource never runs on two nodes at once, not even in a partition.",
  probe: "owner",
  expect: "at-most-one",
});
