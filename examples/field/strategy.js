// A strategy of one's own: it walks every path, and holds each end to a rule that the shop does not check itself.
/** @type {import("fuzzy-monkey/field").Strategy} */
export default async function explore(state) {
  for (const choice of state.getCurrentChoices()) {
    const { state: next, outcome } = await state.proceedWithChoice(choice);
    if (outcome === "end" && next.view.takings < 0) next.reportError("the takings are negative");
    await explore(next);
  }
}
