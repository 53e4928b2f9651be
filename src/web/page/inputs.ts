// The model, its data and its options: their editing, opening and checking.
import { byId, make, picture, save, table } from "./dom";
import { Editor, MODEL_FILE } from "./editor";
import example from "./example.bcp";
import { Folder } from "./folder";
import type { Bytes } from "./protocol";
import { fill, showOutdated, type Inputs } from "./results";

const KEPT_MODEL = "bcpc model";
/** The name of the shipped data in use, or nothing for the user's own. */
const KEPT_DATA = "bcpc shipped data";
const EXAMPLE_DATA = "cohort.csv";
const MOST_BYTES = 200e6;

// Checking has a worker of its own, so that it goes on during a fit.
export const fitting = new Folder();
const checking = new Folder();
let dataFile: string | undefined;
let dataFiles = 0;

/** A browser may refuse a page on disk any storage. */
function stored<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

function linesOf(text: string): string[] {
  return text.split("\n").map((line) => line.trim()).filter((line) => line !== "");
}

/** Those of these options that their fields give. */
export function typed(...names: string[]): string[] {
  return names.flatMap((name) => {
    const text = byId<HTMLInputElement>(name).value.trim();
    return (name === "set" ? linesOf(text) : [text]).filter((value) => value !== "").map((value) => `--${name}=${value}`);
  });
}

export function modelOptions(): string[] {
  return [...(dataFile ? [`--data=${dataFile}`] : []), ...typed("set", "where", "prior")];
}

/** The data are numbered, since a corrected file has the same name. */
export function currentInputs(): Inputs {
  const data = dataFile ? `${byId("data-name").textContent} (data no. ${dataFiles})` : "no data";
  return { model: linesOf(editor.text), given: [data, ...typed("set", "where", "prior").map((option) => option.replace("=", " "))] };
}

async function check(text: string): Promise<string> {
  showOutdated(currentInputs());
  checking.write(MODEL_FILE, text);
  const words = [MODEL_FILE, ...modelOptions()];
  const explained = await checking.run(["explain", ...words]).catch((error: Error) => ({ failed: true, output: "", messages: error.message }));
  byId("faults").textContent = explained.messages;
  fill("conditionals", ...(explained.failed ? [] : [make("pre", {}, explained.output)]));
  const drawn = explained.failed ? undefined : await checking.run(["graph", ...words, "--format=svg"]);
  fill("graph", ...(drawn && !drawn.failed ? [picture(drawn.output, "The model's graph")] : []));
  return explained.messages;
}

export const editor = new Editor(byId("editor"), stored((storage) => storage.getItem(KEPT_MODEL)) ?? example, check, (text) =>
  stored((storage) => storage.setItem(KEPT_MODEL, text)),
);

function dataFault(text: string): void {
  byId("data-faults").textContent = text;
}

/** A file that cannot be read leaves no data, so that the last file's are not fitted by mistake. */
async function useData(name: string, bytes: string | Bytes | null): Promise<void> {
  const path = `data/${name.replaceAll("/", "_")}`;
  dataFile = undefined;
  for (const id of ["columns", "column-names"]) byId(id).replaceChildren();
  byId("data-name").textContent = "none";
  for (const folder of [fitting, checking]) folder.remove("data/");
  try {
    if (bytes === null) throw new Error(`${name} is over ${MOST_BYTES / 1e6} MB, which is too much for the page. Use the command line or R.`);
    for (const folder of [fitting, checking]) folder.write(path, bytes);
    const columns: Record<string, unknown>[] = JSON.parse(await checking.get("columns", path, "--format=json"));
    byId("columns").append(table(Object.keys(columns[0] ?? {}), columns.map((column) => Object.values(column).map((cell) => String(cell ?? "")))));
    byId("column-names").append(...columns.map((column) => new Option(String(column.name))));
    byId("data-name").textContent = name;
    dataFile = path;
    dataFiles++;
    dataFault("");
  } catch (error) {
    dataFault((error as Error).message);
  }
  editor.checkAgain();
}

/** WinBUGS's users keep both models and data in .txt files. */
async function isModel(file: File): Promise<boolean> {
  return /\.(bcp|bug|jags)$/i.test(file.name) || /^\s*model\s*;?\s*\{/m.test(await file.slice(0, 1e5).text());
}

async function openFile(file: File | undefined): Promise<void> {
  if (!file) return;
  if (await isModel(file)) {
    editor.text = await file.text();
    return;
  }
  stored((storage) => storage.setItem(KEPT_DATA, ""));
  await useData(file.name, file.size > MOST_BYTES ? null : new Uint8Array(await file.arrayBuffer()));
  if (dataFile) byId<HTMLDetailsElement>("writing").open = true;
}

async function openShipped(name: string): Promise<void> {
  const text = name === "example" ? example : await checking.get("models", name);
  if (name.endsWith(".csv")) {
    stored((storage) => storage.setItem(KEPT_DATA, name));
    await useData(name.replace(/.*\//, ""), text);
  } else {
    editor.text = text;
  }
  if (name === "example") await openShipped(EXAMPLE_DATA);
}

/** A model that was kept must not be fitted to the example's data in place of its own. */
async function reopenData(): Promise<void> {
  const name = stored((storage) => storage.getItem(KEPT_DATA)) ?? EXAMPLE_DATA;
  if (name) await openShipped(name);
  else dataFault("The page does not keep your data. Drop the file on it again.");
}

async function listShipped(): Promise<void> {
  const all: { name: string; about: string }[] = JSON.parse(await checking.get("models", "--format=json"));
  for (const { name, about } of all) {
    const isData = name.endsWith(".csv");
    if (isData || /^model\b/m.test(await checking.get("models", name))) {
      byId(isData ? "shipped-data" : "shipped-models").append(make("option", { value: name, title: about }, name));
    }
  }
}

/** A column's name, as the list gives it, may need back-quotes to be an expression. */
function asExpression(field: string, value: string): string {
  const isColumn = [...byId<HTMLDataListElement>("column-names").options].some(({ text }) => text === value);
  return isColumn && !["id", "align"].includes(field) && !/^[A-Za-z][\w.]*$/.test(value) ? `\`${value}\`` : value;
}

async function writeModel(form: HTMLFormElement): Promise<void> {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  const outcome = await checking.run(["new", ...given.map(([name, value]) => `--${name}=${asExpression(name, String(value))}`)]);
  byId("form-faults").textContent = outcome.messages;
  if (!outcome.failed) editor.text = outcome.output;
}

// A fit waits for the data that are being read.
export let opened = Promise.resolve();
const then = (work: () => Promise<void>): void => void (opened = opened.then(work).catch((error: Error) => dataFault(error.message)));

export function openInputs(): void {
  then(reopenData);
  void opened.then(listShipped);
  for (const id of ["set", "where", "prior"]) byId(id).oninput = () => editor.checkAgain();
  const menu = byId<HTMLSelectElement>("shipped");
  byId("open-shipped").onclick = () => then(() => openShipped(menu.value));
  const chooser = byId<HTMLInputElement>("file");
  chooser.onchange = () => {
    const file = chooser.files?.[0];
    chooser.value = ""; // or choosing the same file, once corrected, would do nothing
    then(() => openFile(file));
  };
  addEventListener("dragover", (event) => event.preventDefault());
  // Before the editor, which would take a table for a model's text.
  addEventListener("drop", (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    event.stopPropagation();
    for (const file of files) then(() => openFile(file));
  }, true);
  const form = byId<HTMLFormElement>("new");
  form.onsubmit = (event) => {
    event.preventDefault();
    then(() => writeModel(form));
  };
  byId("save-model").onclick = () => save(MODEL_FILE, editor.text);
}
