// What a fit found, and how it differs from the one before.
import { byId, make, picture, table } from "./dom";
import type { Folder } from "./folder";

type Row = Record<string, string | number | null> & { variable: string };

/** What two runs can differ by. */
export interface Inputs {
  model: string[];
  /** The data and the options, in words. */
  given: string[];
}

export interface Run {
  name: string;
  inputs: Inputs;
  converged: boolean;
  summary: Row[];
}

const MOST_ROWS = 200;
const FIRST_FIGURES = /\/(population|lag|priors)[^/]*$/;

export function fill(id: string, ...content: Node[]): void {
  byId(id).replaceChildren(...content);
  (byId(id).parentElement as HTMLElement).hidden = content.length === 0;
}

/** Of the results in view. */
let origin: Inputs | undefined;

/** Options may be folded out of sight. */
export function showOrigin({ name, inputs }: Run): void {
  origin = inputs;
  byId("fitted").textContent = `${name}: ${inputs.given.join("; ")}`;
}

export function showOutdated(current: Inputs): void {
  byId("outdated").hidden = !origin || JSON.stringify(origin) === JSON.stringify(current);
}

export function clearResults(): void {
  origin = undefined;
  for (const id of ["findings", "pair", "figures", "more-figures", "summary"]) fill(id);
  for (const id of ["saving", "resume", "outdated"]) byId(id).hidden = true;
  for (const id of ["verdict", "fitted", "traces"]) byId(id).replaceChildren();
}

export function showVerdict(text: string, converged: boolean): void {
  byId("verdict").textContent = text;
  byId("verdict").className = converged ? "good" : "bad";
  byId("verdict").scrollIntoView({ block: "nearest" });
}

/** To two digits of the posterior's sd. */
function shown(row: Row, column: string): string {
  const value = row[column];
  const places = Math.min(12, Math.max(0, 1 - Math.floor(Math.log10(Number(row.sd) || 1))));
  return typeof value === "number" ? value.toFixed(column === "rhat" ? 3 : column.startsWith("ess") ? 0 : places) : "NA";
}

function estimate(row: Row): string {
  return `${shown(row, "mean")} (${shown(row, "q2.5")} to ${shown(row, "q97.5")})`;
}

function rowsOf(headings: string[], rows: string[][]): Node[] {
  const rest = rows.length > MOST_ROWS ? [make("p", {}, `These are the first ${MOST_ROWS} of ${rows.length}.`)] : [];
  return [table(headings, rows.slice(0, MOST_ROWS)), ...rest];
}

function pictures(folder: Folder, paths: string[]): Node[] {
  return paths.map((path) => {
    const name = path.replace(/.*\/|\.svg$/g, "").replaceAll("-", " ");
    return make("figure", {}, make("figcaption", {}, name), picture(folder.read(path) ?? "", name));
  });
}

export function showSummary({ summary }: Run): void {
  const columns = ["mean", "sd", "q2.5", "q97.5", "ess_bulk", "rhat"];
  fill("summary", ...rowsOf(["node", ...columns], summary.map((row) => [row.variable, ...columns.map((column) => shown(row, column))])));
}

export async function showFindings(folder: Folder, run: Run): Promise<void> {
  const { failed, output } = await folder.run(["findings", run.name]);
  if (failed) return; // the model has no change point
  const [opening, ...points] = output.split(/^- /m);
  fill("findings", make("p", {}, opening ?? ""), make("ul", {}, ...points.map((point) => make("li", {}, point))));
}

export async function showFigures(folder: Folder, run: Run): Promise<void> {
  folder.remove("figures/");
  await folder.get("report", run.name, "--out", "report.html", "--figures", "figures", "--overwrite");
  const paths = folder.list("figures/").filter((path) => !path.includes("graph"));
  fill("figures", ...pictures(folder, paths.filter((path) => FIRST_FIGURES.test(path))));
  fill("more-figures", ...pictures(folder, paths.filter((path) => !FIRST_FIGURES.test(path))));
}

export async function showPair(folder: Folder, earlier: Run, latest: Run): Promise<void> {
  const before = new Map(earlier.summary.map((row) => [row.variable, estimate(row)]));
  const rows = latest.summary.filter((row) => before.has(row.variable));
  if (rows.length === 0) return;
  const heading = (run: Run): string => run.name + (run.converged ? "" : " (NOT converged)");
  const linesOf = ({ inputs }: Run): string[] => [...inputs.given, ...inputs.model];
  const onlyIn = (run: Run, other: Run): string[] =>
    linesOf(run).filter((line) => !linesOf(other).includes(line)).slice(0, 12).map((line) => `${run.name}: ${line}`);
  const changed = [...onlyIn(earlier, latest), ...onlyIn(latest, earlier)].join("\n");
  const content = [
    make("pre", {}, changed || "Both have the same data, options and lines."),
    ...rowsOf(["mean (95% interval)", heading(earlier), heading(latest)], rows.map((row) => [row.variable, before.get(row.variable) ?? "", estimate(row)])),
  ];
  fill("pair", ...content);
  folder.remove("pair/");
  await folder.run(["report", earlier.name, latest.name, "--no-compare", "--out", "pair/report.html", "--figures", "pair"]);
  fill("pair", ...content, ...pictures(folder, folder.list("pair/population")));
}
