// Runs commands in a folder in memory, which mirrors the page's.
import type { Bytes, Change, Event, Reply, Request } from "./protocol";

interface Library {
  callMain(words: string[]): void;
  FS: {
    mkdirTree(path: string): void;
    chdir(path: string): void;
    readdir(path: string): string[];
    rmdir(path: string): void;
    unlink(path: string): void;
    stat(path: string): { mode: number; ino: number; size: number; mtime: Date };
    isDir(mode: number): boolean;
    readFile(path: string): Bytes;
    writeFile(path: string, bytes: Bytes): void;
  };
}

/** For each file, a text that differs once it is rewritten. */
type Stamps = Map<string, string>;

declare function createLibrary(settings: object): Promise<Library>;

const HOME = "/folder/";
const PAUSES_A_COST = 20;
const reply = (message: Reply, transfer: Transferable[] = []): void => postMessage(message, { transfer });
let library: Library | undefined;
let lastWords = "";
/** The files as the page has them. */
let mirrored: Stamps = new Map();
let checkpointDue = 0;

async function load(wasmBinary: Bytes | null): Promise<Library> {
  const loaded = await createLibrary({
    wasmBinary,
    print: (line: string) => pass(JSON.parse(line)),
    printErr: (line: string) => (lastWords ||= line),
  });
  loaded.FS.mkdirTree(HOME);
  loaded.FS.chdir(HOME);
  return loaded;
}

/** `tidies` removes the folders that have no file, as the page's mirror has none. */
function survey(own: Library, tidies: boolean, folder = "", stamps: Stamps = new Map()): Stamps {
  const { FS } = own;
  for (const path of FS.readdir(HOME + folder).filter((name) => name !== "." && name !== "..").map((name) => folder + name)) {
    const { mode, ino, size, mtime } = FS.stat(HOME + path);
    const before = stamps.size;
    if (!FS.isDir(mode)) stamps.set(path, `${ino} ${size} ${mtime.getTime()}`);
    else if (survey(own, tidies, `${path}/`, stamps).size === before && tidies) FS.rmdir(HOME + path);
  }
  return stamps;
}

function changedPaths(now: Stamps): string[] {
  return [...new Set([...mirrored.keys(), ...now.keys()])].filter((path) => mirrored.get(path) !== now.get(path));
}

function mirror({ FS }: Library, now: Stamps, kind: "checkpoint" | "done"): void {
  const changes = changedPaths(now).map((path): Change => [path, now.has(path) ? FS.readFile(HOME + path) : null]);
  reply({ kind, changes }, changes.flatMap(([, bytes]) => (bytes ? [bytes.buffer] : [])));
  mirrored = now;
}

/** A busy worker hears no message, and can only be ended. So the page gets a run's checkpoints as they come. */
function pass(event: Event): void {
  reply(event);
  const began = performance.now();
  if (!library || event.kind !== "progress" || began < checkpointDue) return;
  const now = survey(library, false);
  if (changedPaths(now).some((path) => path.endsWith("/run.json"))) mirror(library, now, "checkpoint");
  checkpointDue = began + PAUSES_A_COST * (performance.now() - began);
}

function apply({ FS }: Library, changes: Change[], present: Stamps): void {
  for (const [path, bytes] of changes) {
    if (bytes) {
      FS.mkdirTree(HOME + path.slice(0, path.lastIndexOf("/") + 1));
      FS.writeFile(HOME + path, bytes);
    } else if (present.has(path)) {
      FS.unlink(HOME + path);
    }
  }
}

async function serve(request: Request): Promise<void> {
  const own = (library ??= await load(request.library));
  apply(own, request.changes, mirrored);
  mirrored = survey(own, true);
  own.callMain(request.words);
  mirror(own, survey(own, true), "done");
}

onmessage = ({ data }: MessageEvent<Request>) => {
  lastWords = "";
  serve(data).catch((error: unknown) => reply({ kind: "crash", text: lastWords || String(error) }));
};
