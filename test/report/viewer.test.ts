// The view of one test in real Chromium, on real runs of the demo.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import { needsNamespaces, needsProgram } from "../support/available.js";
import { assertStepsAreJournal, folderOf, useBrowser } from "../support/browser.js";
import { BIN, monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";
import { toy } from "../support/toy.js";
import { words } from "../triage/trap.js";

const SEQUENCE = "isolate-leader,restart,pause,kill,crash,restart";

describe("the view of a test", { ...needsProgram("chromium"), ...(await needsNamespaces()) }, () => {
  const { open, visit } = useBrowser();
  let run;
  let failed;
  const clockOfFailure = ({ findings }) =>
    findings[0].details.find((line) => line.startsWith("> ")).slice(2, 14);

  before(async () => {
    run = await monkey(
      1,
      words(`run demo --set bug=error-on-rejoin --sequence ${SEQUENCE} --iterations 8 --seed 1`),
    );
    failed = run.iterations.filter(({ verdict }) => verdict === "fail");
    assert.ok(failed.length > 3);
  });

  it("shows each occurrence's own lines and evidence, and opens at its moment of failure", async () => {
    const { page, text, texts, shows, columnsOf } = await open(folderOf(run));
    await page.locator("#failure-1 a").click();
    for (const test of failed) {
      await shows(test.iteration);
      const clock = clockOfFailure(test);
      assert.match(await text("#viewer h1"), new RegExp(`^Test ${test.iteration}: ${test.test} .*failed`));
      assert.ok((await text(".occurrence mark")).startsWith(`> ${clock}`));
      assert.ok((await text(".lines .hit.cursor")).startsWith(clock));
      assert.ok((await text(".standing")).startsWith(`The failure, ${clock} UTC`));
      assert.match(await text(".fact-nodes"), /^nodes n1 \w+, n2 \w+, n3 \w+$/);
      assert.deepEqual(await texts(".occurrence dd a"), [`evidence/000${test.iteration}-${test.test}`]);
      const [cursor] = await columnsOf("cursor");
      assert.ok((await columnsOf("failure-mark")).includes(cursor + 1));
      const next = failed[failed.indexOf(test) + 1];
      if (next) await page.locator(".shared .links a", { hasText: `${next.iteration}` }).click();
    }
  });

  it("draws a cycle of transactions, beside the steps of its own test", async () => {
    const flags =
      "--set bug=write-skew --set workload=list-append --only hiccup --until-fail --iterations 40";
    const skewed = await monkey(1, words(`run demo ${flags}`));
    const opened = await open(folderOf(skewed));
    // The bug needs no fault, so it may already show at the boot.
    await opened.page.locator("#failure-1 a").click();
    await opened.page.locator("#viewer .cycle").first().waitFor();
    const calls = await opened.texts(".cycle .calls");
    assert.ok(calls.length > 1 && calls.every((call) => /append|read/.test(call)), `${calls}`);
    await assertStepsAreJournal(opened, skewed.journal);
  });

  it("has every test's steps and states as the journal has them", async () => {
    assert.ok((await assertStepsAreJournal(await open(folderOf(run)), run.journal)) > 30);
  });

  it("moves the timeline, the states, the faults, the calls and the log with one cursor", async () => {
    const { page, goTo, text, columnsOf } = await open(folderOf(run));
    await goTo(1);
    const deposed = run.iterations[0].targets[0];
    const [start] = await columnsOf("cursor");
    await page.locator(".steps .state", { hasText: "is leader" }).first().click();
    const clock = (await text(".steps .cursor")).slice(0, 12);
    assert.match(
      await text(".standing"),
      new RegExp(`^${clock} UTC.*${deposed} cut off(?! \\().*isolate ${deposed} since.*calls `),
    );
    assert.ok((await text(".lines .cursor")).slice(0, 12) <= clock);
    const [elected] = await columnsOf("cursor");
    assert.ok(elected > start);
    assert.match(await text(".lines .heading"), new RegExp(`isolate ${deposed}\\n`));
    const top = 37 + 29 * (Number(deposed[1]) - 1);
    const [led, cutOff] = [await columnsOf("leader", top, 15), await columnsOf("cut-off", top, 15)];
    assert.deepEqual(
      led.filter((column) => column > elected && column <= cutOff.at(-1)),
      [],
    );
    await page.locator(".lines > div").last().click();
    assert.equal(await text(".fact-faults"), "faults none");
    await page.locator(".lanes").click({ position: { x: elected + 2, y: 45 } });
    assert.match(await text(".fact-faults"), /isolate/);
    for (const key of "j,.") {
      const was = await text(".standing b, .lines .cursor");
      await page.keyboard.press(key);
      assert.notEqual(await text(".standing b, .lines .cursor"), was, key);
    }
  });

  it("filters every source, counts rightly, keeps the offending line, and holds the filter after Back", async () => {
    const { page, goTo, shows, text, texts } = await open(folderOf(run));
    await goTo(failed[1].iteration);
    const all = await texts(".lines > div");
    await page.keyboard.press("/");
    await page.keyboard.type("START");
    const shown = await texts(".lines > div");
    assert.deepEqual(
      shown,
      all.filter((line) => /start|ERROR/.test(line)),
    );
    assert.ok(shown.some((line) => line.includes("(controller)")) && shown.length < all.length);
    const hits = (await texts(".lines .hit")).length;
    assert.match(
      await text(".log output"),
      new RegExp(`^${shown.length - hits} of \\d+ lines, and ${hits} that the failure is about$`),
    );
    await page.locator(".shared .links a").last().click();
    await shows(failed.at(-1).iteration);
    await page.locator("[type=search]").fill("nothing has this");
    await page.goBack();
    await shows(failed[1].iteration);
    assert.equal(await page.locator("[type=search]").inputValue(), "START");
    assert.deepEqual(await texts(".lines > div"), shown);
    await page.locator("[type=search]").fill("");
    await page.getByLabel("(controller)").press("Space");
    await page.getByLabel("(clients)").press("Space");
    assert.doesNotMatch(await text(".lines"), /\(controller\)/);
    assert.match(await text(".lines"), /\(clients\) client \d+ on n\d: (read|write|cas)/);
  });

  it("keeps the view in the address, so that it can be shared, reloaded and gone back from", async () => {
    const { page, shows, text } = await open(folderOf(run));
    await page.locator("#failure-1 a").press("Enter");
    await shows(failed[0].iteration);
    await page.keyboard.press("n");
    await shows(failed[1].iteration);
    await page.keyboard.press(",");
    await page.waitForURL(/&at=/);
    const shared = await visit(page.url());
    await shared.shows(failed[1].iteration);
    assert.equal(await shared.text(".standing"), await text(".standing"));
    await page.goBack();
    await shows(failed[0].iteration);
    await page.goBack();
    await page.locator("#overview:visible").waitFor();
    assert.equal(await page.evaluate(() => document.activeElement.closest("li").id), "failure-1");
  });

  it("goes to the test that is asked for, or says that there is none", async () => {
    const { page, goTo, shows, text } = await open(folderOf(run));
    await goTo(1);
    await page.getByLabel("Go to test").pressSequentially("77\n");
    assert.equal(await text(".notice"), "This run has no test 77.");
    await shows(1);
    await page.getByLabel("Go to test").fill("7");
    await page.keyboard.press("Enter");
    await shows(7);
    for (const [key, id] of [
      ["ArrowLeft", 6],
      ["Home", "0-boot"],
      ["n", failed[0].iteration],
    ]) {
      await page.keyboard.press(key);
      // A recovery may lie between two tests.
      if (key === "ArrowLeft" && run.iterations[5].verdict === "fail") await page.keyboard.press(key);
      await shows(id);
    }
    await page.keyboard.press("Escape");
    await page.locator("#overview:visible").waitFor();
  });

  it("copies a command by keyboard, which runs and fails in the same way", async () => {
    const { page, clipboard } = await open(folderOf(run));
    await page.locator("#failure-1 a").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await page.getByText("Copied").waitFor();
    const command = await clipboard();
    assert.match(command, /^npx fuzzy-monkey run demo /);
    mkdirSync(join(run.cwd, "node_modules/.bin"), { recursive: true });
    symlinkSync(BIN, join(run.cwd, "node_modules/.bin/fuzzy-monkey"));
    const env = { ...process.env, npm_config_offline: "true", npm_config_local_prefix: run.cwd };
    const again = spawnSync("sh", ["-c", `${command} --out again`], { cwd: run.cwd, env, encoding: "utf8" });
    assert.equal(again.status, 1, again.stdout + again.stderr);
    const { distinct } = JSON.parse(readFileSync(join(run.cwd, "again/summary.json"), "utf8"));
    assert.deepEqual(distinct, [{ ...run.summary.distinct[0], count: 1 }]);
  });

  it("exports a failure as Markdown, from the page as from the command line", async () => {
    const { page, goTo, clipboard } = await open(folderOf(run));
    await goTo(failed[0].iteration);
    await page.getByText("Copy as Markdown").press("Enter");
    await page.getByText("Copied").waitFor();
    const { stdout } = await monkey(0, words("report --export 1"), { cwd: run.cwd });
    assert.equal(await clipboard(), stdout);
    assert.match(
      stdout,
      /## Versions.*Fuzzy Monkey \d.*> \S+ n\d ERROR: member table.*start n\d.*THE FAILURE.*npx fuzzy-monkey run demo/s,
    );
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByText("Save as Markdown").click(),
    ]);
    assert.equal(readFileSync(await download.path(), "utf8"), stdout);
    assert.match(
      (await monkey(2, words("report --export 2"), { cwd: run.cwd })).stderr,
      /are\n {2}1\. oh-darn/,
    );
  });

  it("draws a wrong history with a legend and a scale, and opens at the call that shows it", async () => {
    const lost = await monkey(
      1,
      words(
        "run demo --set bug=lost-write --set workload=set --sequence isolate-leader --until-fail --iterations 10 --seed drawn",
      ),
    );
    const { page, goTo, text, columnsOf } = await open(folderOf(lost));
    const { iteration, findings } = lost.iterations.at(-1);
    await goTo(iteration);
    const boxes = await page
      .locator(".calls rect")
      .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
    assert.ok(boxes[0].right <= boxes.at(-1).left, "the add ends before the read begins");
    assert.match(await text(".occurrence"), /\+0ms.*\+\d+ms.*cannot all be true.*The scale counts from/s);
    assert.ok(
      (await text(".standing")).includes(new Date(findings[0].calls.at(-1).end).toISOString().slice(11, 23)),
    );
    assert.match(await text(".lines .cursor"), /\(clients\) client \d+ on n\d: read/);
    assert.match(await text(".fact-under-way"), /read/);
    assert.ok((await columnsOf("pass")).length > 10);
  });

  it("says of a green run what was chosen, why calls failed, and why there were none", async () => {
    const green = await monkey(
      0,
      words("run demo --only isolate-leader --only crash --only storm --once --seed 1"),
    );
    const { page, goTo, text } = await open(folderOf(green));
    assert.match(
      await text("#coverage"),
      /chosen: 3 tests of the bank ran, by --only isolate-leader --only crash/,
    );
    const [, count] = /succeeded, ([\d,]+) failed/.exec(await text("#clients .lead"));
    const reasons = await page
      .locator("#clients table")
      .first()
      .locator("tbody td:nth-child(2)")
      .allTextContents();
    assert.equal(
      reasons.reduce((sum, one) => sum + Number(one), 0),
      Number(count.replace(",", "")),
    );
    assert.match(await text("#clients"), /told to rest for .*leader.*isolate\d+[\d.]+m?s/s);
    await goTo(3);
    assert.ok((await text(".lines")).includes("start of test 3: storm"));
  });

  it("shows a storm's overlapping faults, what a power cut lost, and a sweep's points", async () => {
    const draws = `fault1: isolate, fault1.aim: any, fault1.victim: n2, fault1.start: 0, fault1.length: 9000,
      fault2: pause, fault2.aim: any, fault2.victim: n2, fault2.start: 100, fault2.length: 9000`;
    const files = { "mine.yaml": `{ name: mine, steps: [{ test: storm, draws: { ${draws} } }] }` };
    const storm = await monkey(0, words("run demo --test mine.yaml --sequence mine --iterations 1"), {
      cwd: scratch(files),
    });
    const stormy = await open(folderOf(storm));
    await stormy.goTo(1);
    await stormy.page.locator(".steps .action", { hasText: "pause" }).click();
    assert.match(await stormy.text(".fact-faults"), /^faults isolate (n\d) since \S+, pause \1 since/);

    const start = "printf 'one' >>a; sync a; printf 'unsynced' >>b; sync c a; echo ready; exec sleep 1000";
    const swept = await monkey(0, ["sweep"], { cwd: toy({ nodes: 1, start: `touch c; ${start}` }) });
    const { page, text, shows } = await open(folderOf(swept));
    assert.match(await text("#points tbody"), /first startn1sync 1 of \S+passedpassed/);
    const lossy = swept.journal.findIndex(({ type }) => type === "lost");
    const { iteration } = swept.journal.slice(lossy).find(({ type }) => type === "iteration");
    await page.locator(`#points a[href="#test=${iteration}"]`).click();
    await shows(iteration);
    assert.match(await text(".steps .lost"), /the power cut takes from n1:\n {2}\S/);
  });
});
