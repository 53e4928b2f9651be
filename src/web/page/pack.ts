// Usage: pack WASM_FOLDER LESSONS_FOLDER PAGE. Puts all that the page needs into that one file.
import { buildSync } from "esbuild";
import { Marked, type Tokens } from "marked";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import temml from "temml";
import type { Lesson } from "./assets";

const [wasm, tutorial, page] = process.argv.slice(2) as [string, string, string];
const LESSON = /^\d+-.*\.md$/;

const read = (...path: string[]): string => readFileSync(join(...path), "utf8");
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");
const packed = (content: string | Buffer): string => gzipSync(content, { level: 9 }).toString("base64");

function bundle(entry: string): string {
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, minify: true, write: false, loader: { ".bcp": "text" } });
  return outputFiles.map(({ text }) => text).join("");
}

/** As tests/docs/run-page.sh has them: a block is commands, or a file if its first line names one. */
function code({ text, lang }: Tokens.Code): string | false {
  const file = /^# ([\w-]+\.\w+)\n/.exec(text)?.[1];
  if (lang === "math") return `<div class="wide">${temml.renderToString(text, { displayMode: true, throwOnError: true })}</div>`;
  if (lang === "sh") return `<pre class="script">${escaped(text)}</pre><div></div>`;
  const rows = text.split("\n").length + 1;
  return file ? `<textarea name="${file}" aria-label="${file}" rows="${rows}" wrap="off" spellcheck="false">${escaped(text)}</textarea>` : false;
}

function image({ href, text }: Tokens.Image): string {
  return `<img alt="${escaped(text)}" src="data:image/svg+xml,${encodeURIComponent(read(tutorial, href))}">`;
}

/** The rest of the manual is not in the page. */
function link({ href, text }: Tokens.Link): string {
  return LESSON.test(href) ? `<a href="#${href}">${escaped(text)}</a>` : escaped(text.replaceAll("`", ""));
}

function lesson(file: string): Lesson {
  const text = read(tutorial, file);
  const html = new Marked({ renderer: { code, image, link } }).parse(text, { async: false });
  return { file, title: text.slice(2, text.indexOf("\n")), html };
}

const parts: Record<string, string> = {
  style: read("page.css"),
  script: bundle("main.ts"),
  library: packed(readFileSync(join(wasm, "bcpc.wasm"))),
  worker: packed(read(wasm, "bcpc.js") + bundle("worker.ts")),
  lessons: packed(JSON.stringify(readdirSync(tutorial).filter((file) => LESSON.test(file)).sort().map(lesson))),
};
writeFileSync(page, read("page.html").replace(/\/\*(\w+)\*\//g, (whole, name: string) => parts[name] ?? whole));
