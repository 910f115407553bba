import assert from "node:assert/strict";
import { afterEach, test } from "node:test";
import fc from "fast-check";
import { choice, desireSnapshot, isValidationRun, noPauseAt, pauseAt, proceedWith } from "fuzzy-monkey/field";
import { labelsOf } from "../../src/tools/field/search/labels.js";

afterEach(() => {
  noPauseAt("snapshot");
  noPauseAt("choice");
});

function login() {
  desireSnapshot("login", () => "viewed");
  return [isValidationRun(), choice(["ann", ""], "user"), choice([1, 2, 3], "tries")];
}

test("an ordinary process takes the first choice, and never calls the view", () => {
  desireSnapshot("here", () => assert.fail("viewed"));
  assert.deepEqual(login(), [false, "ann", 1]);
});

test("bad arguments are refused in an ordinary process too", () => {
  assert.throws(() => choice([], "empty"), /the choice "empty" needs an array of 1 to 1000 values/);
  assert.throws(() => choice("abc", "text"), /needs an array/);
  assert.throws(() => choice(new Array(1001).fill(0), "many"), /needs an array/);
  assert.throws(() => choice([1]), /choice needs a name/);
  assert.throws(() => desireSnapshot("x".repeat(201)), /needs a name of 1 to 200 characters/);
  assert.throws(() => pauseAt("choise"), /the reason is "snapshot" or "choice"/);
  assert.throws(() => proceedWith(1), /call pauseAt/);
});

test("a test is given control at each pause, and choices that it does not pause at take the first", () => {
  const pauses = [];
  pauseAt("snapshot", "login", (pause) => pauses.push(pause));
  pauseAt("choice", "tries", (pause) => {
    pauses.push(pause);
    proceedWith(pause.choices.at(-1));
  });
  assert.deepEqual(login(), [true, "ann", 3]);
  assert.deepEqual(pauses, [
    { reason: "snapshot", name: "login", choices: [], view: "viewed" },
    { reason: "choice", name: "tries", choices: [1, 2, 3], view: "viewed" },
  ]);
  noPauseAt("choice", "tries");
  assert.deepEqual(login(), [true, "ann", 1]);
  noPauseAt("snapshot", "login");
  assert.equal(isValidationRun(), false);
});

test("another snapshot's pause starts no validation run", () => {
  pauseAt("snapshot", "logout");
  pauseAt("choice");
  proceedWith("");
  assert.deepEqual(login(), [false, "ann", 1]);
});

test("an answer that is missing or not on offer is an error that lists the offer", () => {
  pauseAt("snapshot");
  pauseAt("choice");
  assert.throws(login, /Nothing was given to proceedWith\. The choice "user" offers "ann", ""\./);
  proceedWith("bob");
  assert.throws(login, /Cannot proceed with 'bob'/);
});

test("any value can be chosen by its label, after that has been through JSON", () => {
  const values = fc.array(
    fc.oneof(fc.anything({ withBigInt: true }), fc.constantFrom("a", "a #2", "a #3", -0)),
    { minLength: 1 },
  );
  const property = fc.property(values, fc.nat(), (choices, number) => {
    const at = number % choices.length;
    pauseAt("snapshot");
    pauseAt("choice");
    desireSnapshot("any");
    proceedWith(JSON.parse(JSON.stringify(labelsOf(choices)))[at]);
    return (
      new Set(labelsOf(choices)).size === choices.length && Object.is(choice(choices, "any"), choices[at])
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
