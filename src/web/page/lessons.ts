// The manual's lessons, whose models can be edited and whose commands can be run.
import { parse } from "shell-quote";
import { attend, showProgress } from "./activity";
import { assets, type Lesson } from "./assets";
import { byId, make, picture, save } from "./dom";
import { Folder } from "./folder";

const folder = new Folder();

interface Command {
  line: string;
  words: string[];
  /** Where `>` sends its output. */
  target?: string;
}

function commandsOf(script: string): Command[] {
  return script.replaceAll("\\\n", " ").split("\n").filter((line) => line.trim() !== "").map((line) => {
    const parts = parse(line).filter((part) => typeof part === "string" || !("comment" in part));
    const [sign, target] = parts.slice(-2);
    const redirects = typeof sign === "object" && "op" in sign && sign.op === ">" && typeof target === "string";
    const words = redirects ? parts.slice(0, -2) : parts;
    if (words[0] !== "bcpc" || !words.every((word) => typeof word === "string")) {
      throw new Error("Only a bcpc command can be run here. Put a value with spaces or signs in quotes.");
    }
    return { line: line.replace(/ +/g, " "), words: words.slice(1), target: redirects ? target : undefined };
  });
}

function viewOf(path: string): HTMLElement {
  const bytes = folder.read(path) ?? new Uint8Array();
  if (path.endsWith(".svg")) return picture(bytes, path);
  const view = make("details", {}, make("summary", {}, `Open ${path}`), make("button", { onclick: () => save(path, bytes) }, "Save it"));
  const show = (): void => {
    const frame = make("iframe", { title: path, srcdoc: new TextDecoder().decode(bytes) });
    frame.setAttribute("sandbox", "");
    view.append(frame);
  };
  view.addEventListener("toggle", show, { once: true });
  return view;
}

async function runScript(script: string, output: HTMLElement): Promise<void> {
  for (const model of byId("lesson-text").querySelectorAll("textarea")) folder.write(model.name, model.value);
  for (const { line, words, target } of commandsOf(script)) {
    output.append(make("pre", { className: "typed" }, line));
    const before = new Map(folder.list("").map((path) => [path, folder.read(path)]));
    const outcome = await folder.run(words, showProgress);
    if (outcome.failed) throw new Error(outcome.messages);
    if (target) folder.write(target, outcome.output);
    output.append(make("pre", { className: "printed", tabIndex: 0 }, outcome.messages + (target ? "" : outcome.output)));
    output.append(...folder.list("").filter((path) => /^[^/]+\.(html|svg)$/.test(path) && before.get(path) !== folder.read(path)).map(viewOf));
  }
}

function attendTo(output: () => HTMLElement, work: () => Promise<void>): Promise<void> {
  return attend(folder, "running", work, (text) => output().append(make("pre", { className: "fault", role: "alert" }, text)));
}

function runLesson(): Promise<void> {
  const blocks = [...byId("lesson-text").querySelectorAll<HTMLElement>(".script")];
  let output = byId("lesson-output");
  return attendTo(() => output, async () => {
    folder.remove("");
    for (const block of blocks) block.nextElementSibling?.replaceChildren();
    for (const block of blocks) {
      output = block.nextElementSibling as HTMLElement;
      await runScript(block.textContent ?? "", output);
    }
  });
}

function show(lesson: Lesson | undefined): void {
  folder.stop();
  folder.remove("");
  byId("bench").hidden = lesson !== undefined;
  byId("lesson").hidden = lesson === undefined;
  byId("lesson-output").replaceChildren();
  byId("lesson-text").innerHTML = lesson?.html ?? ""; // our own text, from the manual
  byId<HTMLSelectElement>("lessons").value = lesson?.file ?? "";
  scrollTo(0, 0);
}

export async function openLessons(): Promise<void> {
  const { lessons } = await assets;
  const menu = byId<HTMLSelectElement>("lessons");
  menu.append(...lessons.map(({ title, file }) => new Option(title, file)));
  menu.onchange = () => (location.hash = menu.value);
  onhashchange = () => show(lessons.find(({ file }) => `#${file}` === location.hash));
  show(lessons.find(({ file }) => `#${file}` === location.hash));
  byId("run-lesson").onclick = runLesson;
  byId<HTMLFormElement>("prompt").onsubmit = (event) => {
    event.preventDefault();
    const output = byId("lesson-output");
    void attendTo(() => output, () => runScript(byId<HTMLInputElement>("command").value, output));
  };
}
