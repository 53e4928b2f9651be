// Every text goes into the page through these, as text.
import type { Bytes } from "./protocol";

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function make<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function table(headings: string[], rows: string[][]): HTMLElement {
  const line = (cells: string[], tag: "th" | "td"): HTMLElement => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const whole = make("table", {}, make("thead", {}, line(headings, "th")), make("tbody", {}, ...rows.map((row) => line(row, "td"))));
  return make("div", { className: "wide", tabIndex: 0 }, whole);
}

/** As an image, a drawing can run no script. */
export function picture(svg: string | Bytes, alt: string): HTMLImageElement {
  const text = typeof svg === "string" ? svg : new TextDecoder().decode(svg);
  return make("img", { alt, src: `data:image/svg+xml,${encodeURIComponent(text)}` });
}

export function save(name: string, content: string | Bytes): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
