// Fitting the model, and going on with a fit.
import { attend, showProgress } from "./activity";
import { byId, make, save } from "./dom";
import { MODEL_FILE } from "./editor";
import type { Outcome } from "./folder";
import { currentInputs, editor, fitting, modelOptions, opened, typed } from "./inputs";
import { clearResults, fill, showFigures, showFindings, showOrigin, showOutdated, showPair, showSummary, showVerdict, type Run } from "./results";

/** The fit whose results are in view, and the last before it that had any. */
let shown: Run | undefined;
let earlier: Run | undefined;
let fits = 0;

async function fit(): Promise<void> {
  await opened;
  if (shown?.summary.length) earlier = shown;
  shown = undefined;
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
  showOrigin(run);
  showOutdated(currentInputs());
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

export function openBench(): void {
  for (const [id, work] of Object.entries({ fit, resume })) {
    byId(id).onclick = () => attend(fitting, "compiling and starting", work, (text) => showVerdict(text, false));
  }
  byId("save-report").onclick = () => save("report.html", fitting.read("report.html") ?? "");
  byId("save-draws").onclick = async () => save("draws.csv", fitting.read(`${shown?.name}/draws.csv`) ?? (await fitting.get("export", shown?.name ?? "")));
}
