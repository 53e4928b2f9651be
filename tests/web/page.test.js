import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { drop, open, PAGE, photograph, press, textOf, waitFor, work } from "./browser.js";

const setModel = (page, text) => page.$eval("#model", (editor, text) => (editor.value = text), text);
const isShown = (page, selector) => page.$eval(selector, (element) => !element.hidden);
const rowOf = (page, id, name) =>
  page.$$eval(`#${id} tr`, (rows, name) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)).find(([first]) => first === name), name);

/** Forty subjects whose scores turn down near age 75. */
function cohort(heading) {
  let state = 1;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const rows = [heading];
  for (let who = 0; who < 40; who++) {
    const [level, slope, turn, change] = [25 + 2 * normal(), 0.1 * normal(), -1.5 + 0.3 * normal(), 75 + 2 * normal()];
    for (let age = 66; age < 86; age += 2) {
      rows.push(`p${who};${age};${(level + slope * (age - 75) + turn * Math.max(age - change, 0) + 0.7 * normal()).toFixed(2)}`);
    }
  }
  return rows.join("\r\n");
}

test("the page is under 5 MB", () => assert.ok(statSync(PAGE).size < 5e6));

test("the opening example converges, with its traces, findings, figures, graph and conditionals", async (t) => {
  const page = await open(t);
  await work(page, "#fit");
  assert.match(await textOf(page, "#verdict"), /^Converged/);
  t.diagnostic(await textOf(page, "#verdict"));
  assert.match(await textOf(page, "#findings"), /y1 changes course at t 1[23]\./);
  assert.match(await textOf(page, "#conditionals"), /own\.change/);
  for (const selector of ["#traces canvas", "#figures img", "#graph img"]) assert.ok(await page.$(selector), selector);
  await photograph(page, "example");
});

test("a dropped table goes through the form to findings, at a tablet's width, and its names stay text", async (t) => {
  const page = await open(t, 768);
  await drop(page, "<b>mine.csv", cohort("who;age;<i>memory"));
  await waitFor(page, "#data-name", "<b>mine.csv");
  for (const [name, value] of [["id", "who"], ["time", "age"], ["outcome", "<i>memory"]]) await page.type(`[name=${name}]`, value);
  await page.keyboard.press("Enter");
  await work(page, "#fit");
  assert.match(await textOf(page, "#findings"), /<i>memory changes course at age 7[45]\./);
  assert.equal(await page.$("#bench i, #bench b"), null);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await photograph(page, "tablet");
  await page.reload();
  await waitFor(page, "#data-faults", "does not keep your data");
  assert.equal(await textOf(page, "#data-name"), "none");
  assert.match(await page.$eval("#model", (editor) => editor.value), /<i>memory/);
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /p39|mine/);
});

test("another prior is shown beside the first, and both are the exact posteriors", async (t) => {
  const page = await open(t);
  await drop(page, "four.csv", "y\n1\n2\n3\n4\n");
  for (const mean of [0, 10]) {
    await setModel(page, `model {\n for (i in 1:4) { y[i] ~ dnorm(mu, 1) }\n mu ~ dnorm(${mean}, 1)\n}`);
    await work(page, "#fit");
  }
  const [, before, after] = await rowOf(page, "pair", "mu");
  assert.ok(Math.abs(parseFloat(before) - 2) < 0.04 && Math.abs(parseFloat(after) - 4) < 0.04, `${before}, ${after}`);
  assert.match(await textOf(page, "#pair"), /fit-2: mu ~ dnorm\(10, 1\)/);
  await photograph(page, "pair");
  await page.evaluate(() => {
    const create = URL.createObjectURL;
    window.saved = [];
    URL.createObjectURL = (blob) => (window.saved.push(blob), create(blob));
    HTMLAnchorElement.prototype.click = () => undefined;
  });
  for (const what of ["model", "report", "draws"]) await press(page, `#save-${what}`);
  const saved = await page.evaluate(() => Promise.all(window.saved.map((blob) => blob.slice(0, 9).text())));
  assert.deepEqual(saved, ["model {\n ", "<!doctype", "mu,.chain"]);
});

test("a fault is underlined, and a file that cannot be read leaves no data", async (t) => {
  const page = await open(t);
  await setModel(page, "model {\n  y1[1] ~ dnrm(0, 1)\n}");
  await waitFor(page, ".cm-lintRange-error", "dnrm");
  assert.equal(await textOf(page, ".cm-lintRange-error"), "dnrm");
  await drop(page, "book.xlsx", "PK\x03\x04");
  await waitFor(page, "#data-faults", "save the sheet as CSV");
  assert.equal(await textOf(page, "#data-name"), "none");
  await photograph(page, "faults");
});

test("a stopped fit keeps its draws, and goes on to those of an unbroken one", async (t) => {
  const page = await open(t);
  await press(page, "#options summary");
  await page.type("#seed", "1");
  await press(page, "#fit");
  await page.waitForFunction(() => /iteration [4-9]\d\d\//.test(document.getElementById("doing").textContent), { polling: 20 });
  await work(page, "#stop");
  assert.match(await textOf(page, "#verdict"), /^Stopped\. .*have not passed/);
  assert.ok(await rowOf(page, "summary", "change"));
  await photograph(page, "stopped");
  await work(page, "#resume");
  assert.match(await textOf(page, "#verdict"), /^Converged after 4 chains of 1000 /);
  await work(page, "#fit");
  const [, resumed, unbroken] = await rowOf(page, "pair", "change");
  assert.equal(resumed, unbroken);
});

test("a fit can be stopped in its warm-up, and the next one works", async (t) => {
  const page = await open(t);
  await press(page, "#fit");
  await waitFor(page, "#doing", "warm-up");
  await work(page, "#stop");
  assert.match(await textOf(page, "#verdict"), /^Stopped\./);
  await setModel(page, "model { y1[1] ~ dnorm(mu, 1); mu ~ dnorm(0, 1) }");
  await work(page, "#fit");
  assert.match(await textOf(page, "#verdict"), /^Converged/);
});

test("the options give the exact posterior, and results say what they are of and when they are out of date", async (t) => {
  const page = await open(t);
  await drop(page, "model.txt", "# from WinBUGS\nmodel\n{\n for (i in 1:length(y)) { y[i] ~ dnorm(mu, 1) }\n mu ~ dnorm(0, 1)\n}");
  await drop(page, "four.csv", "x,group\n1,a\n2,a\n3,a\n90,b\n");
  await press(page, "#options summary");
  for (const [id, text] of [["where", 'group == "a"'], ["set", "z = 2 * x\ny = z + 1"], ["prior", "mu ~ dnorm(5, 1)"]]) await page.type(`#${id}`, text);
  await work(page, "#fit");
  assert.ok(Math.abs((await rowOf(page, "summary", "mu"))[1] - (3 + 5 + 7 + 5) / 4) < 0.04);
  assert.match(await textOf(page, "#fitted"), /four\.csv.*--where group == "a"/);
  assert.equal(await isShown(page, "#outdated"), false);
  await drop(page, "four.csv", "x,group\n1,a\n2,a\n3,a\n9,a\n");
  await page.waitForSelector("#outdated", { visible: true });
  await photograph(page, "outdated");
  await work(page, "#fit");
  assert.equal(await isShown(page, "#outdated"), false);
  assert.match(await textOf(page, "#pair pre"), /^fit-1: four\.csv.*\nfit-2: four\.csv/);
});

test("a shipped model and its data open from the menu", async (t) => {
  const page = await open(t);
  for (const name of ["data/coal.csv", "coal_mining"]) {
    await page.waitForSelector(`#shipped option[value="${name}"]`);
    await page.select("#shipped", name);
    await press(page, "#open-shipped");
  }
  await work(page, "#fit");
  assert.ok(Math.abs((await rowOf(page, "summary", "change"))[1] - 1891) < 2);
});

test("a lesson's box runs a command on the lesson's results, and nothing else", async (t) => {
  const page = await open(t);
  await page.select("#lessons", "01-mean.md");
  await waitFor(page, "#lesson-text h1", "1");
  await work(page, "#run-lesson");
  for (const command of ["bcpc summary mean --expr 'certain = 1 < 2' --format csv", "bcpc models | head"]) {
    await page.$eval("#command", (box, command) => (box.value = command), command);
    await work(page, "#command");
  }
  assert.match(await textOf(page, "#lesson-output .printed"), /^certain,1,/m);
  assert.match(await textOf(page, "#lesson-output .fault"), /Only a bcpc command/);
});
