// Opens the page from disk, in the browser that BROWSER names. With PICTURES, screenshots go to that folder.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const name = process.env.BROWSER;
const isFirefox = name.startsWith("firefox");
const quiet = ["--disable-gpu", "--disable-quic", "--disable-component-update", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])];
const browser = await puppeteer.launch({
  browser: isFirefox ? "firefox" : "chrome",
  executablePath: execFileSync("which", [name], { encoding: "utf8" }).trim(),
  args: isFirefox ? [] : quiet,
  protocolTimeout: 900_000,
});
after(() => browser.close());

export const PAGE = resolve("../index.html");

/** The test fails if the page throws, or asks a network for anything. */
export async function open(test, width = 1400) {
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|blob|data|about):/.test(request.url()) || faults.push(request.url()));
  page.setDefaultTimeout(120_000);
  await page.setViewport({ width, height: 1000 });
  await page.goto(pathToFileURL(PAGE).href);
  await waitFor(page, "#data-name", "cohort.csv");
  test.after(async () => {
    await page.evaluate(() => localStorage.clear());
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

export const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent);

export async function waitFor(page, selector, text) {
  await page.waitForFunction((s, t) => document.querySelector(s)?.textContent.includes(t), { polling: 50 }, selector, text);
}

export async function press(page, selector) {
  await page.focus(selector);
  await page.keyboard.press("Enter");
}

export async function work(page, selector) {
  await press(page, selector);
  await page.waitForSelector("body:not(.busy)", { timeout: 800_000 });
}

export async function drop(page, name, text) {
  await page.evaluate((name, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.getElementById("model").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, name, text);
}

export async function photograph(page, title) {
  if (process.env.PICTURES) await page.screenshot({ path: `${process.env.PICTURES}/${name}-${title}.png`, fullPage: true });
}
