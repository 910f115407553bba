import { excerpt } from "../../base/printable.js";
import type { AuditRule } from "../../system/model.js";
import type { Answer } from "./answers.js";
import { ruleOnPlacement } from "./placement-rules.js";
import { broken, HOLDS, type Ruling, unclear } from "./ruling.js";

/** Nodes that reach each other. */
export interface Side<T> {
  readonly members: readonly T[];
  readonly quorate: boolean;
}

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

function blaming(answers: readonly Answer[], ruling: Ruling): Ruling {
  return ruling.kind === "holds" ? ruling : { ...ruling, blamed: answers.map(({ node }) => node) };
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
  if (!wrong) return HOLDS;
  const [asked, given] = [excerpt(wanted), excerpt(show(rowsOf(wrong)))];
  return broken("rows", `expected ${asked}, but ${wrong.node} gave ${given}`, asked, given);
}

function ruleOnGroup(rule: AuditRule, sides: readonly Side<Answer>[]): Ruling {
  const answers = sides.flatMap(({ members }) => members);
  const [yes, no, mute] = (["yes", "no", "unclear"] as const).map((reply) =>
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
    const silent = [...no, ...mute];
    return ruling.kind === "false" || silent.length === 0
      ? ruling
      : blaming(silent, unclear("no-list", `${namesOf(silent)} gave no list`));
  }
  if (isExclusive(rule) && yes.length > (rule === "none" ? 0 : 1)) {
    const rivals = rule === "none" ? undefined : yes.map(({ node }) => node);
    const expected = String(rule).replaceAll("-", " ");
    const dead = yes.filter(({ isDown }) => isDown);
    const aside = dead.length > 0 ? `, though the process of ${namesOf(dead)} is dead` : "";
    return blaming(yes, {
      ...broken("too-many", `expected ${expected}, but it holds on ${namesOf(yes)}${aside}`, expected),
      rivals,
    });
  }
  if (!isExclusive(rule) && no.length > 0) return blaming(no, broken("no", `${namesOf(no)} answered no`));
  if (mute.length > 0)
    return blaming(mute, unclear("no-answer", `${namesOf(mute)} answered neither yes (0) nor no (1)`));
  if (typeof rule === "object") return ruleOnRows(rule.rows, answers);
  if (rule === "exactly-one") {
    const quorate = sides.flatMap(({ quorate, members }) =>
      quorate ? members.filter(({ isDown }) => !isDown) : [],
    );
    if (quorate.length > 0 && !quorate.some(({ reply }) => reply === "yes")) {
      return blaming(
        quorate,
        broken("too-few", `expected exactly one, but it holds on none of ${namesOf(quorate)}`),
      );
    }
  }
  if (rule === "same-output" && answers.length > 0) {
    const outputs = new Set(answers.map(({ output }) => output));
    if (outputs.size > 1)
      return blaming(
        answers,
        broken(
          "different",
          `expected the same output, but ${namesOf(answers)} gave ${outputs.size} different ones`,
        ),
      );
    if (outputs.has(""))
      return blaming(answers, unclear("empty", "every output was empty, so there was nothing to compare"));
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
