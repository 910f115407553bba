import { excerpt } from "../../base/printable.js";
import type { AuditRule } from "../../system/model.js";
import type { Answer } from "./answers.js";
import { ruleOnPlacement } from "./placement-rules.js";

/** Nodes that reach each other. */
export interface Side<T> {
  readonly members: readonly T[];
  readonly quorate: boolean;
}

export type Ruling =
  | { readonly kind: "holds" }
  /** Some node gave no yes or no, or there was nothing to compare. That never passes. */
  | { readonly kind: "unclear"; readonly why: string }
  | { readonly kind: "false"; readonly why: string; readonly rivals?: readonly string[] };

const HOLDS: Ruling = { kind: "holds" };

function isExclusive(rule: AuditRule): boolean {
  if (typeof rule === "object") return "onePlace" in rule;
  return rule === "exactly-one" || rule === "at-most-one" || rule === "none";
}

/** What is left of a rule where nothing need work, but nothing may be in two places. */
export function safetyOf(rule: AuditRule): AuditRule | undefined {
  if (rule === "exactly-one") return "at-most-one";
  return isExclusive(rule) && rule !== "none" ? rule : undefined;
}

/** The sides to ask: for exclusivity all of them; for agreement, in a partition, only those with quorum. */
export function sidesToAsk<T>(
  rule: AuditRule,
  needsQuorum: boolean,
  sides: readonly Side<T>[],
): readonly Side<T>[] {
  const onlyQuorate = needsQuorum || (sides.length > 1 && !isExclusive(rule));
  return sides.filter(({ quorate }) => quorate || !onlyQuorate);
}

function namesOf(answers: readonly Answer[]): string {
  return answers.map(({ node }) => node).join(", ");
}

function rowsOf({ output }: Answer): string[] {
  return output
    .split("\n")
    .map((row) => row.trim())
    .filter(Boolean);
}

function ruleOnRows(expected: number | readonly string[], answers: readonly Answer[]): Ruling {
  const sorted = (rows: readonly string[]): string => JSON.stringify(rows.map((row) => row.trim()).sort());
  const show = (rows: readonly string[]): string =>
    typeof expected === "number" ? `${rows.length} rows` : sorted(rows);
  const wanted = typeof expected === "number" ? `${expected} rows` : sorted(expected);
  const wrong = answers.find((answer) => show(rowsOf(answer)) !== wanted);
  return wrong
    ? {
        kind: "false",
        why: `expected ${excerpt(wanted)}, but ${wrong.node} gave ${excerpt(show(rowsOf(wrong)))}`,
      }
    : HOLDS;
}

function ruleOnGroup(rule: AuditRule, sides: readonly Side<Answer>[]): Ruling {
  const answers = sides.flatMap(({ members }) => members);
  const [yes, no, unclear] = (["yes", "no", "unclear"] as const).map((reply) =>
    answers.filter((answer) => answer.reply === reply),
  ) as [Answer[], Answer[], Answer[]];
  if (typeof rule === "object" && !("rows" in rule)) {
    const holders = sides.flatMap(({ quorate, members }) =>
      members.map((answer) => ({
        node: answer.node,
        resources: answer.reply === "yes" ? rowsOf(answer) : [],
        quorate,
      })),
    );
    const ruling = ruleOnPlacement(rule, holders);
    const silent = [...no, ...unclear];
    return ruling.kind === "false" || silent.length === 0
      ? ruling
      : { kind: "unclear", why: `${namesOf(silent)} gave no list` };
  }
  if (isExclusive(rule) && yes.length > (rule === "none" ? 0 : 1)) {
    const rivals = rule === "none" ? undefined : yes.map(({ node }) => node);
    return {
      kind: "false",
      why: `expected ${String(rule).replaceAll("-", " ")}, but it holds on ${namesOf(yes)}`,
      rivals,
    };
  }
  if (!isExclusive(rule) && no.length > 0) return { kind: "false", why: `${namesOf(no)} answered no` };
  if (unclear.length > 0)
    return { kind: "unclear", why: `${namesOf(unclear)} answered neither yes (0) nor no (1)` };
  if (typeof rule === "object") return ruleOnRows(rule.rows, answers);
  if (rule === "exactly-one") {
    const quorate = sides.flatMap(({ quorate, members }) => (quorate ? members : []));
    if (quorate.length > 0 && !quorate.some(({ reply }) => reply === "yes")) {
      return { kind: "false", why: `expected exactly one, but it holds on none of ${namesOf(quorate)}` };
    }
  }
  if (rule === "same-output" && answers.length > 0) {
    const outputs = new Set(answers.map(({ output }) => output));
    if (outputs.size > 1)
      return {
        kind: "false",
        why: `expected the same output, but ${namesOf(answers)} gave ${outputs.size} different ones`,
      };
    if (outputs.has(""))
      return { kind: "unclear", why: "every output was empty, so there was nothing to compare" };
  }
  return HOLDS;
}

/** Rules on one round of answers. With `eachSideAlone`, as under `quorum: none`, sides are not compared. */
export function ruleOnAnswers(
  rule: AuditRule,
  sides: readonly Side<Answer>[],
  eachSideAlone: boolean,
): Ruling {
  const rulings = (eachSideAlone ? sides.map((side) => [side]) : [sides]).map((group) =>
    ruleOnGroup(rule, group),
  );
  return (
    rulings.find(({ kind }) => kind === "false") ?? rulings.find(({ kind }) => kind === "unclear") ?? HOLDS
  );
}
