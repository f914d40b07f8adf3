// The built page, opened from its folder in Chromium with no network.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { BROWSERS, command, launch, scratch, uniform } from "./support.mjs";

const ADDRESS = pathToFileURL(process.env.PAIRWISE_PAGE).href;
const SCREENSHOTS = join(process.env.PAIRWISE_PAGE, "../../../screenshots");
mkdirSync(SCREENSHOTS, { recursive: true });
const browser = await launch();
after(() => browser.close());

/** Runs in a new browser profile, fails on any error or request, and leaves a screenshot. */
function pageTest(name, body, options = {}) {
  test(name, async (run) => {
    const context = await browser.newContext({ offline: true, ...options });
    run.after(() => context.close());
    const faults = [];
    context.on("weberror", (error) => faults.push(error.error()));
    context.on("request", (it) => /^(file|blob|data):/.test(it.url()) || faults.push(it.url()));
    const page = await context.newPage();
    await page.goto(ADDRESS);
    try {
      await body(page);
    } finally {
      await page.screenshot({ path: join(SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`) });
    }
    assert.deepEqual(faults, []);
  });
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const tab = (page, name) => page.getByRole("tab", { name }).click();
const sees = (page, text) => page.getByText(text).first().waitFor();
const settled = (page) => page.locator('[aria-busy="false"] > .result:not(.stale)').waitFor();
const linkTo = (json) => `${ADDRESS}#model=${deflateSync(json).toString("base64url")}`;

async function open(page, content) {
  const file = { name: "m.txt", mimeType: "text/plain", buffer: Buffer.from(content) };
  await page.locator("input[type=file]").setInputFiles(file);
  await page.getByLabel("Model text").waitFor();
}

/** The rows in view, each as the command prints it. */
async function cases(page) {
  await settled(page);
  const cells = (row) => [...row.cells].slice(1, -1).map((cell) => cell.textContent);
  const rows = await page.evaluate(
    `[...document.querySelectorAll(".cases tbody tr")].map(${cells})`,
  );
  return rows.map((row) => row.join("\t"));
}

const printed = (model, flags = "") => command(model, `MODEL${flags}`).split("\n").slice(1, -1);

async function download(page, act = () => press(page, "Download for Excel")) {
  await settled(page);
  const [file] = await Promise.all([page.waitForEvent("download"), act()]);
  await file.saveAs(join(scratch, file.suggestedFilename()));
  return file.suggestedFilename();
}

function paste(field, text) {
  return field.evaluate((field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

pageTest("a newcomer gets cases for Excel by keyboard alone", async (page) => {
  const reach = async (target) => {
    for (let presses = 0; presses < 60; presses++) {
      if (await target.evaluate((it) => it === document.activeElement)) {
        return page.keyboard.press("Enter");
      }
      await page.keyboard.press("Tab");
    }
    assert.fail(`Tab does not lead to ${target}`);
  };
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  await reach(button("New"));
  await page.locator("#name-0:focus").waitFor();
  for (const field of ["Python", "3.1, 3.10"]) {
    await page.keyboard.type(field);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.type("OS\nmac, win\nMode\n=1+1, 007\n");
  await reach(button("Add a rule"));
  await sees(page, "Choose a value of Python");
  await reach(button("3.10"));
  await reach(button("win"));
  await settled(page);
  const file = await download(page, () => reach(button("Download for Excel")));
  const model = `Python: 3.1, 3.10, none\nOS: mac, win\nMode: =1+1, 007
    [Python] <> "none"; IF [Python] = "3.10" THEN [OS] = "win";`;
  assert.match(command(model, `verify MODEL ${file}`), /^complete/);
});

pageTest("rules follow the table, and clash in plain sight", async (page) => {
  await page.getByLabel("Values of parameter 1").fill("Chrome, Firefox, Safari 18, Edge");
  assert.ok((await cases(page)).every((row) => !/^Safari 18\t(?!macOS)/.test(row)));
  await tab(page, "Text");
  const text = await page.getByLabel("Model text").inputValue();
  assert.match(text, /IF \[Browser\] = "Safari 18" THEN \[System\] = "macOS";/);
  assert.deepEqual(await cases(page), printed(text));
  await tab(page, "Table");
  await page.getByLabel("Values of parameter 3").fill("500, 1,000");
  await sees(page, "1,000 is read as two values");
  await page.getByLabel("Values of parameter 1").fill("Safari 18");
  await page.locator(".entry", { hasText: "no test case with Linux" }).waitFor();
  await page.getByLabel("Values of parameter 2").fill("macOS");
  await page
    .getByRole("group", { name: "then" })
    .getByLabel("Comparison")
    .selectOption("must not be");
  await page.locator(".rule", { hasText: "No row satisfies" }).waitFor();
  await page.locator(".result[inert]").waitFor();
  await press(page, "Remove parameter 1");
  await page.locator(".rule", { hasText: "Choose a parameter" }).waitFor();
  await press(page, "Undo");
  await page.locator(".rule", { hasText: "No row satisfies" }).waitFor();
});

pageTest("users' text stays text", async (page) => {
  const values = ["<img src=x onerror=alert(1)>", "Office (2019)", "~a|b # c", '1,000 "x"'];
  await press(page, "New");
  await paste(page.locator("#name-0"), `<b>A</b>\tB\n${values.join("\tx\n")}\tx\n`);
  await press(page, "Use columns instead");
  await sees(page, "x is listed twice");
  assert.deepEqual((await cases(page)).sort(), values.map((value) => `${value}\tx`).sort());
  await press(page, "Case 1 failed");
  for (const name of ["Pairs", "Suspects"]) {
    await tab(page, name);
    await page.locator(".matrix, .cause").first().waitFor();
    assert.equal(await page.locator("main :is(img, b)").count(), 0);
  }
  await tab(page, "Text");
  await sees(page, "cannot be written as text");
});

pageTest("the policy lets nothing out", async (page) => {
  const refused = await page.evaluate(async () => {
    const refused = new Set();
    addEventListener("securitypolicyviolation", (it) => refused.add(it.effectiveDirective));
    await fetch("data:,").catch(() => {});
    new Image().src = "index.html";
    document.head.appendChild(document.createElement("script")).text = "document.title = 1";
    for (let tries = 0; refused.size < 3 && tries < 500; tries++) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return [...refused].sort();
  });
  assert.deepEqual(refused, ["connect-src", "img-src", "script-src-elem"]);
});

pageTest("files open as the command reads them, and errors stand at their place", async (page) => {
  await open(page, Buffer.from(`\ufeff${BROWSERS.replaceAll("\n", "\r\n")}`, "utf16le"));
  assert.deepEqual(await cases(page), printed(BROWSERS));
  await page.getByLabel("Cover").selectOption("3");
  assert.deepEqual(await cases(page), printed(BROWSERS, " --order 3"));

  await page.getByLabel("Model text").press("Control+End");
  await page.keyboard.type('[Browzer] = "Chrome";');
  await sees(page, "Did you mean Browser?");
  assert.equal(await page.locator(".backdrop mark.error").textContent(), "[Browzer]");
  await press(page, "Line 7:1");
  assert.equal(await page.evaluate(() => String(getSelection())), "[Browzer]");

  const buffer = Buffer.from("A: a\nB: caf\xe9", "latin1");
  await page.locator("input[type=file]").setInputFiles({ name: "l", mimeType: "", buffer });
  await sees(page, "line 2: the text is not valid UTF-8");
  await press(page, "New");
  await tab(page, "Table");
  const features = "features\n\tCar\n\t\toptional\n\t\t\tRoof\n\t\t\tRadio\n";
  await paste(page.locator("#name-0"), features);
  assert.deepEqual(await cases(page), printed(features));
});

pageTest("the budget, the curve and the matrix agree with the command", async (page) => {
  await open(page, BROWSERS);
  const rows = (await cases(page)).map((row) => row.split("\t"));
  await tab(page, "Pairs");
  await page.getByRole("gridcell", { name: "Browser Safari with Width 768" }).click();
  const first = rows.findIndex((row) => row[1] === "Safari" && row[2] === "768");
  await sees(page, `is first in case ${first + 1}.`);
  await page.keyboard.press("ArrowLeft");
  await page.locator(".pair-details li").first().waitFor();
  const reasons = await page.locator(".pair-details li").allTextContents();
  assert.deepEqual(
    reasons.map((it) => it.replace(/;$/, "")),
    BROWSERS.match(/IF[^;]*/g),
  );

  await tab(page, "Coverage");
  await page.getByLabel("Budget").fill("4");
  const file = await download(page);
  let report;
  assert.throws(
    () => command(BROWSERS, `verify MODEL ${file} --format json`),
    (error) => (report = JSON.parse(error.stdout)).rows === 4,
  );
  await sees(page, `first 4 cases: ${report.covered} of ${report.covered + report.missing}.`);
  await tab(page, "Pairs");
  await page.locator(".matrix").waitFor();
  for (const [kind, key] of Object.entries({
    covered: "covered",
    absent: "missing",
    impossible: "impossible",
  })) {
    assert.equal(await page.locator(`.matrix .${kind}`).count(), 2 * report[key]);
  }
});

pageTest("marks lead to the cause, and survive a reload", async (page) => {
  await open(page, BROWSERS);
  const verdict = (row) => (/Linux.*768/.test(row) ? "failed" : "passed");
  const failing = (await cases(page)).findIndex((row) => verdict(row) === "failed");
  await press(page, `Case ${failing + 1} failed`);
  await page.reload();
  assert.match(command(BROWSERS, `locate MODEL ${await download(page)}`), /^1 of 1 row failed/);
  await tab(page, "Suspects");
  await press(page, "The other cases passed");
  const narrow = page.getByRole("button", { name: "to narrow it down" });
  let marked = 0;
  do {
    await narrow.click();
    for (const row of (await cases(page)).slice(marked)) {
      await press(page, `Case F${++marked} ${verdict(row)}`);
    }
    await page.locator('.suspects[aria-busy="false"]').waitFor();
  } while (await narrow.count());
  const suspects = await page.locator(".cause[open] .values").allTextContents();
  assert.deepEqual(suspects, ["OS = Linux with Width = 768"]);
});

pageTest("a long search shows progress, stops with its best, and keeps it", async (page) => {
  const model = uniform(9, 6) + "Q: a, b, c, d, e\n[P0] <> [P1];";
  await open(page, model);
  const before = (await cases(page)).length;
  await page.getByText("More options").click();
  await page.getByLabel("Seconds to search").fill("9999");
  await press(page, "Search for fewer");
  await sees(page, /Searching for fewer than \d+ cases; the lower bound is 36/);
  await press(page, "Stop");
  const found = await cases(page);
  assert.ok(found.length <= before);
  await page.reload();
  assert.deepEqual(await cases(page), found);
  assert.ok(await page.evaluate(() => JSON.parse(localStorage["pairwise-1-current"]).found));
  assert.match(command(model, `verify MODEL ${await download(page)}`), /^complete/);
});

pageTest("a link carries the model, and costs its reader nothing", async (page) => {
  await open(page, BROWSERS);
  await press(page, "Share");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  await page.getByLabel("Model text").fill("Mine: 1");
  await page.goto(link);
  await sees(page, "Opened the model in the link");
  assert.deepEqual(await cases(page), printed(BROWSERS));
  await page.reload();
  await press(page, "Previous model");
  assert.deepEqual(await cases(page), ["1"]);
  for (const [address, cause] of [
    [link.slice(0, -9), "cut short"],
    [linkTo('{"version":1,"mode":"text"}'), "it is damaged"],
    [linkTo('{"version":2}'), "newer version"],
    [linkTo(" ".repeat(40 << 20)), "too large"],
  ]) {
    await page.goto(address);
    await sees(page, cause);
  }
  assert.deepEqual(await cases(page), ["1"]);
});

pageTest("an idle tab does not write over another's work", async (page) => {
  const other = await page.context().newPage();
  await other.goto(ADDRESS);
  await other.getByLabel("Name of parameter 1").fill("Mine");
  await other.waitForFunction(() => localStorage["pairwise-1-current"]?.includes("Mine"));
  await page.reload();
  await page.getByRole("columnheader", { name: "Mine" }).waitFor();
});

pageTest("a link and a stored state of version 1 open", async (page) => {
  const { link, stored } = JSON.parse(readFileSync("tests/version-1.json", "utf8"));
  await page.goto(ADDRESS + link);
  await sees(page, "Opened the model in the link");
  await sees(page, /5 of \d+ test cases/);
  await page.addInitScript((json) => (sessionStorage["pairwise-1-current"] = json), stored);
  await page.reload();
  assert.deepEqual(await cases(page), JSON.parse(stored).found.suite.rows);
  assert.equal(await page.locator(".cases .failed").count(), 1);
});

pageTest(
  "a large model fits a phone, a window at a time",
  async (page) => {
    await open(page, `${uniform(200, 2)}Wide: ${[...Array(50).keys()]}\nTall: <Wide>\n`);
    await sees(page, "2,500 test cases");
    await press(page, "Next cases");
    await page.getByLabel("Case 51 failed").click();
    for (const [name, sign] of Object.entries({
      Coverage: ".chart",
      Suspects: ".cause",
      Pairs: ".matrix",
      Cases: ".cases",
    })) {
      await tab(page, name);
      await page.locator(sign).first().waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340, name);
      assert.ok((await page.locator("main *").count()) < 5000, name);
    }
    await press(page, "Example");
    await sees(page, /^1\d test cases/);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
  },
  { viewport: { width: 340, height: 700 }, hasTouch: true, colorScheme: "dark" },
);
