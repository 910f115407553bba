// The report in real Chromium.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { chromium } from "playwright-core";
import { needsNamespaces, needsProgram } from "../support/available.js";
import { ESCAPED, hostileRun } from "../support/hostile-run.js";
import { failing, madeUpRun } from "../support/made-up-run.js";
import { monkey } from "../support/monkey.js";
import { scratch } from "../support/scratch.js";

/** How many pixels of the timeline have the colour of this name. */
function pixelsOf(page, name) {
  return page.locator(".lanes").evaluate(async (canvas, variable) => {
    await new Promise(requestAnimationFrame);
    const wanted = getComputedStyle(canvas).getPropertyValue(variable).trim();
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const bytes = [1, 3, 5].map((at) => Number.parseInt(wanted.slice(at, at + 2), 16));
    return data.filter((_, at) => at % 4 === 0 && bytes.every((byte, part) => data[at + part] === byte))
      .length;
  }, `--${name}`);
}

describe("report.html", needsProgram("chromium"), async () => {
  let browser;
  let hostile;

  /** Opens a copy that has no file beside it, offline. Any error, or any request for more, is a complaint. */
  async function open(folder, options = {}) {
    const file = join(scratch(), "alone.html");
    copyFileSync(join(folder, "report.html"), file);
    const page = await browser.newPage({ offline: true, ...options });
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on("request", (request) => request.url() === `file://${file}` || complaints.push(request.url()));
    await page.goto(`file://${file}`);
    return { page, complaints, chosen: () => page.locator(".chosen").textContent() };
  }

  before(async () => {
    const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
    hostile = join((await hostileRun()).cwd, "logs/latest");
  });
  after(() => browser.close());

  it("opens with the verdict and the distinct failures, and what was expected beside what came", async () => {
    const { page, complaints } = await open(hostile);
    assert.deepEqual((await page.locator("h1, h2").allTextContents()).slice(0, 5), [
      "Failed",
      "2 distinct failures",
      "Errors during faults",
      "What this verdict covers",
      "Timeline",
    ]);
    const rows = await page.locator("#failure-2 .contrast tbody tr").allTextContents();
    assert.match(rows[0], /^✕\/\^lost <b>\/Nothing within 1s.*lost <i>/s);
    assert.match(rows[1], /^✓\/\^came\/.* n1 came/);
    assert.match(
      await page.locator("#close-calls tbody tr").first().textContent(),
      /in time.* \d\d+%.*6s1 of 1/,
    );
    assert.deepEqual(complaints, []);
  });

  it("shows a hostile line as text, even without its security policy", async () => {
    const { page, complaints, chosen } = await open(hostile, { bypassCSP: true });
    for (const text of [
      await page.locator("mark").textContent(),
      await page.locator(".hit").textContent(),
      await chosen(),
    ])
      assert.ok(
        text.includes("</script><script>window.hacked=1</script><img") && text.includes(ESCAPED),
        text,
      );
    assert.deepEqual(
      await page.evaluate(() => [window.hacked, document.images.length, document.scripts.length]),
      [undefined, 0, 2],
    );
    assert.match(await page.title(), /<a>`: 3 nodes on local, seed <\/title>$/);
    assert.deepEqual(complaints, []);
  });

  it("has a timeline for each job, and a failure's link opens its own", async () => {
    const night = (count) =>
      madeUpRun(count, ({ iteration }) => (iteration === count ? failing("two owners") : {}));
    const later = night(7);
    const journal = join(later, "journal.jsonl");
    writeFileSync(journal, readFileSync(journal, "utf8").replace("monkey-0", "monkey-1"));
    const { cwd } = await monkey(0, ["report", night(5), later]);
    const { page, complaints } = await open(join(cwd, "logs/latest"));
    const shown = () => page.locator(".job[open] .chosen b:first-child").allTextContents();
    assert.match((await shown()).join(), /^Test 5: [^,]*$/);
    await page.locator("#failure-1 a[data-show]", { hasText: "12" }).click();
    assert.match((await shown()).join(), /^Test 5: .*,Test 12: /);
    assert.deepEqual(complaints, []);
  });

  it("filters a failure's log by node and by text, from the keyboard", async () => {
    const { page } = await open(hostile);
    const shown = () => page.locator("#failure-1 [data-node]:visible").allTextContents();
    await page.locator("#failure-1 .log summary").press("Enter");
    const all = await shown();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Space");
    assert.deepEqual(
      await shown(),
      all.filter((line) => !line.includes(" n1 ")),
    );
    assert.ok((await shown()).length < all.length);
    await page.locator("#failure-1 [type=search]").fill("BYSTAND");
    assert.match((await shown()).join(), /^\S+ n2 bystander$/);
  });

  it("draws the nodes' states and the failures, in light and in dark", async () => {
    const backgrounds = [];
    for (const colorScheme of ["light", "dark"]) {
      const { page } = await open(hostile, { colorScheme });
      const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      for (const name of ["up", "paused", "fail"])
        assert.ok((await pixelsOf(page, name)) > 10, `${name} in ${colorScheme}`);
      assert.equal(await pixelsOf(page, "cut-off"), 0);
      backgrounds.push(await background());
      await page.locator("#theme").press("Enter");
      backgrounds.push(await background());
    }
    assert.notEqual(backgrounds[0], backgrounds[1]);
    assert.deepEqual(backgrounds, backgrounds.toReversed());
  });

  it(
    "draws a counter-example, and what the clients met on the timeline",
    await needsNamespaces(),
    async () => {
      const bug = ["--set", "bug=lost-write", "--set", "workload=set", "--sequence", "isolate-leader"];
      const { cwd } = await monkey(1, [
        "run",
        "demo",
        ...bug,
        "--until-fail",
        "--iterations",
        "10",
        "--seed",
        "drawn",
      ]);
      const { page, complaints, chosen } = await open(join(cwd, "logs/latest"));
      const boxes = await page
        .locator(".calls rect")
        .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().toJSON()));
      assert.ok(boxes[0].right <= boxes.at(-1).left, "the add ends before the read begins");
      assert.match(await page.locator("#outages tbody").textContent(), /isolate\d+[\d.]+m?s/);
      assert.match(await chosen(), /calls: [1-9]\d* succeeded in up to/);
      assert.ok((await pixelsOf(page, "pass")) > 10);
      assert.deepEqual(complaints, []);
    },
  );

  it("fits a phone's width", async () => {
    const { page } = await open(hostile, { viewport: { width: 390, height: 800 } });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });

  it("holds 10,000 tests in a page of bounded size, flags drift, and is steered by keys", async () => {
    const folder = madeUpRun(10_000, ({ iteration, test, recoveryMs }) => ({
      ...(iteration % 10 === 3 && iteration > 4000 && failing(`n${iteration} is split`)),
      ...(test === "test-07" && { recoveryMs: recoveryMs + iteration / 10 }),
    }));
    await monkey(0, ["report", folder]);
    const { page, complaints, chosen } = await open(folder);
    assert.ok((await page.locator("*").count()) < 5000);
    assert.match(
      (await page.locator("#tests th:has(.drift)").allTextContents()).join(),
      /^test-07 drifts from [^,]*$/,
    );
    assert.match(await page.locator("#pairs .lead").textContent(), /^1,59\d of 1,600 pairs ran/);
    const lanes = page.locator(".lanes");
    for (const [key, number] of [
      ["n", 4013],
      ["ArrowRight", 4014],
      ["p", 4013],
      ["End", 10_000],
      ["0", 10_000],
      ["Home", 1],
    ]) {
      await lanes.press(key);
      assert.match(await chosen(), new RegExp(`^Test ${number}: `));
    }
    assert.ok((await pixelsOf(page, "leader")) > 1000);
    await page.getByLabel("Go to test").fill("777");
    assert.match(await chosen(), /^Test 777: .* on n3 passed.*n1 leader.*pause n3.*resume n3.*kill n3/);
    await page.locator("#failure-1 [data-show]").nth(2).press("Enter");
    assert.match(await chosen(), /^Test 4023: .*failed/);
    await lanes.click({ position: { x: 90, y: 30 } });
    assert.match(await chosen(), /^Test 4018: /);
    assert.deepEqual(complaints, []);
  });
});
