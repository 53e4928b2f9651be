import assert from "node:assert/strict";
import { test } from "node:test";
import { open, photograph, waitFor, work } from "./browser.js";

test("every lesson runs", async (t) => {
  const page = await open(t, 1000);
  const lessons = await page.$$eval("#lessons option", (options) => options.slice(1).map(({ value, text }) => [value, text]));
  assert.ok(lessons.length > 0);
  for (const [file, title] of lessons) {
    await t.test(title, async () => {
      await page.select("#lessons", file);
      await waitFor(page, "#lesson-text h1", title);
      await work(page, "#run-lesson");
      assert.deepEqual(await page.$$eval("#lesson .fault", (faults) => faults.map((fault) => fault.textContent)), []);
      assert.ok(await page.$$eval(".script + div", (outputs) => outputs.every((output) => output.querySelector(".printed"))));
      await photograph(page, file.slice(0, 2));
    });
  }
});
