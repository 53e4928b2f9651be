// One piece of work at a time, with its progress, its traces and a way to stop it.
import { byId, make } from "./dom";
import type { Folder } from "./folder";
import type { Progress, Trace } from "./protocol";

const CHAIN_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#882255"];

function drawTrace({ name, chains }: Trace): HTMLElement {
  const canvas = make("canvas", { width: 400, height: 120, role: "img", ariaLabel: `The chains of ${name}` });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const [low, high] = [Math.min(...chains.flat()), Math.max(...chains.flat())];
  chains.forEach((values, chain) => {
    context.beginPath();
    values.forEach((value, k) => context.lineTo((400 * k) / (values.length - 1), 118 - (116 * (value - low)) / (high - low || 1)));
    context.strokeStyle = CHAIN_COLOURS[chain % CHAIN_COLOURS.length] as string;
    context.stroke();
  });
  return make("figure", {}, make("figcaption", {}, name), canvas);
}

export function showProgress({ text, share, traces }: Progress): void {
  byId<HTMLProgressElement>("progress").value = share;
  byId("doing").textContent = text;
  if (traces.length > 0) byId("traces").replaceChildren(...traces.map(drawTrace));
}

function setBusy(doing: string | null): void {
  document.body.classList.toggle("busy", doing !== null);
  for (const control of document.querySelectorAll(".works")) control.ariaDisabled = String(doing !== null);
  byId("progress").removeAttribute("value");
  byId("doing").textContent = doing;
}

/** Nothing is done while other work is in hand. `onFault` also hears of a stop. */
export async function attend(folder: Folder, doing: string, work: () => Promise<void>, onFault: (text: string) => void): Promise<void> {
  if (document.body.classList.contains("busy")) return;
  byId("stop").onclick = () => folder.stop();
  setBusy(doing);
  try {
    await work();
  } catch (error) {
    onFault((error as Error).message);
  } finally {
    setBusy(null);
  }
}
