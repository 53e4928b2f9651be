// The model, its data and its options, and the fitting of them.
import { attend, showProgress } from "./activity";
import { byId, make, picture, save, table } from "./dom";
import { Editor, MODEL_FILE } from "./editor";
import example from "./example.bcp";
import { Folder, type Outcome } from "./folder";
import type { Bytes } from "./protocol";
import { clearResults, fill, showFigures, showFindings, showPair, showSummary, showVerdict, type Inputs, type Run } from "./results";

const KEPT_MODEL = "bcpc model";
const MOST_BYTES = 200e6;

// Checking has a worker of its own, so that it goes on during a fit.
const fitting = new Folder();
const checking = new Folder();
let dataFile: string | undefined;
let dataFiles = 0;
/** The fit whose results are in view, and the last before it that had any. */
let shown: Run | undefined;
let earlier: Run | undefined;
let fits = 0;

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
function typed(...names: string[]): string[] {
  return names.flatMap((name) => {
    const text = byId<HTMLInputElement>(name).value.trim();
    return (name === "set" ? linesOf(text) : [text]).filter((value) => value !== "").map((value) => `--${name}=${value}`);
  });
}

function modelOptions(): string[] {
  return [...(dataFile ? [`--data=${dataFile}`] : []), ...typed("set", "where", "prior")];
}

/** The data are numbered, since a corrected file has the same name. */
function currentInputs(): Inputs {
  const data = dataFile ? `${byId("data-name").textContent} (data no. ${dataFiles})` : "no data";
  return { model: linesOf(editor.text), given: [data, ...typed("set", "where", "prior").map((option) => option.replace("=", " "))] };
}

/** Results stay in view while their inputs are edited, and options may be folded out of sight. */
function showInputs(): void {
  byId("fitted").textContent = shown ? `${shown.name}: ${shown.inputs.given.join("; ")}` : "";
  byId("outdated").hidden = !shown || JSON.stringify(shown.inputs) === JSON.stringify(currentInputs());
}

async function check(text: string): Promise<string> {
  showInputs();
  checking.write(MODEL_FILE, text);
  const words = [MODEL_FILE, ...modelOptions()];
  const explained = await checking.run(["explain", ...words]).catch((error: Error) => ({ failed: true, output: "", messages: error.message }));
  byId("faults").textContent = explained.messages;
  fill("conditionals", ...(explained.failed ? [] : [make("pre", {}, explained.output)]));
  const drawn = explained.failed ? undefined : await checking.run(["graph", ...words, "--format=svg"]);
  fill("graph", ...(drawn && !drawn.failed ? [picture(drawn.output, "The model's graph")] : []));
  return explained.messages;
}

const editor = new Editor(byId("editor"), stored((storage) => storage.getItem(KEPT_MODEL)) ?? example, check, (text) =>
  stored((storage) => storage.setItem(KEPT_MODEL, text)),
);

async function fit(): Promise<void> {
  await opened;
  if (shown?.summary.length) earlier = shown;
  shown = undefined;
  showInputs();
  for (let old = 1; old <= fits; old++) if (`fit-${old}` !== earlier?.name) fitting.remove(`fit-${old}/`);
  const run: Run = { name: `fit-${++fits}`, inputs: currentInputs(), converged: false, summary: [] };
  fitting.write(MODEL_FILE, editor.text);
  await sample(run, ["fit", MODEL_FILE, ...modelOptions(), ...typed("seed"), "--out", run.name]);
}

async function resume(): Promise<void> {
  if (shown) await sample(shown, ["resume", shown.name]);
}

/** What is left of a run whose sampling was stopped, or crashed. */
async function remainsOf(run: Run, reason: Error): Promise<Outcome> {
  if (!fitting.read(`${run.name}/run.json`)) throw reason;
  const { output } = await fitting.run(["summary", run.name, "--format=json"]);
  const kept = output ? "The results are of the draws so far, and have not passed the checks of convergence." : "It has no draws yet.";
  return { failed: false, output, messages: `${reason.message} ${kept}` };
}

async function sample(run: Run, words: string[]): Promise<void> {
  clearResults();
  byId("traces").scrollIntoView({ block: "nearest" });
  const outcome = await fitting
    .run([...words, ...typed("max-time"), "--checkpoint=0.5", "--format=json"], showProgress)
    .catch((reason: Error) => remainsOf(run, reason));
  if (outcome.failed) throw new Error(outcome.messages);
  shown = Object.assign(run, { converged: outcome.verdict?.converged ?? false, summary: JSON.parse(outcome.output || "[]") });
  showInputs();
  showVerdict(outcome.messages.replace(/^Saved in \S+ \((.*?)\).*/m, "$1"), run.converged);
  byId("resume").hidden = outcome.verdict !== undefined && !outcome.messages.includes("`bcpc resume`");
  if (run.summary.length === 0) return;
  showSummary(run);
  byId("doing").textContent = "drawing the figures";
  // The verdict stays, whatever befalls these.
  await showAll(run).catch((error: Error) => fill("figures", make("pre", {}, error.message)));
}

async function showAll(run: Run): Promise<void> {
  await showFindings(fitting, run);
  await showFigures(fitting, run);
  byId("saving").hidden = false;
  if (earlier) await showPair(fitting, earlier, run);
}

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
  if (file && (await isModel(file))) editor.text = await file.text();
  else if (file) await useData(file.name, file.size > MOST_BYTES ? null : new Uint8Array(await file.arrayBuffer()));
}

async function openShipped(name: string): Promise<void> {
  const text = name === "example" ? example : await checking.get("models", name);
  if (name.endsWith(".csv")) await useData(name, text);
  else editor.text = text;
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

async function writeModel(form: HTMLFormElement): Promise<void> {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  const outcome = await checking.run(["new", ...given.map(([name, value]) => `--${name}=${value}`)]);
  byId("form-faults").textContent = outcome.messages;
  if (!outcome.failed) editor.text = outcome.output;
}

// A fit waits for the data that are being read.
let opened = openShipped("cohort.csv");
const then = (work: () => Promise<void>): void => void (opened = opened.then(work).catch((error: Error) => dataFault(error.message)));

export function openBench(): void {
  void opened.then(listShipped);
  for (const [id, work] of Object.entries({ fit, resume })) {
    byId(id).onclick = () => attend(fitting, "compiling and starting", work, (text) => showVerdict(text, false));
  }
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
  byId("save-report").onclick = () => save("report.html", fitting.read("report.html") ?? "");
  byId("save-draws").onclick = async () => save("draws.csv", fitting.read(`${shown?.name}/draws.csv`) ?? (await fitting.get("export", shown?.name ?? "")));
}
