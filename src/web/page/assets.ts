// What pack.ts put in the page, compressed.
import { byId } from "./dom";
import type { Bytes } from "./protocol";

export interface Lesson {
  file: string;
  title: string;
  html: string;
}

function unpack(id: string): Response {
  const bytes = Uint8Array.from(atob(byId(id).textContent ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

async function load(): Promise<{ library: Bytes; workerAddress: string; lessons: Lesson[] }> {
  const script = new Blob([await unpack("packed-worker").text()], { type: "text/javascript" });
  return {
    library: new Uint8Array(await unpack("packed-library").arrayBuffer()),
    workerAddress: URL.createObjectURL(script),
    lessons: await unpack("packed-lessons").json(),
  };
}

export const assets = load();
