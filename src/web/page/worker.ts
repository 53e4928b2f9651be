// Runs commands in a folder in memory, which mirrors the page's.
import type { Bytes, Change, Reply, Request } from "./protocol";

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

declare function createLibrary(settings: object): Promise<Library>;

const HOME = "/folder/";
const reply = (message: Reply): void => postMessage(message);
let library: Library | undefined;
let lastWords = "";

async function load(wasmBinary: Bytes | null): Promise<Library> {
  const loaded = await createLibrary({
    wasmBinary,
    print: (line: string) => reply(JSON.parse(line)),
    printErr: (line: string) => (lastWords ||= line),
  });
  loaded.FS.mkdirTree(HOME);
  loaded.FS.chdir(HOME);
  return loaded;
}

/** Each file, with a stamp that differs once it is rewritten. Empty folders are removed. */
function survey({ FS }: Library, folder = "", stamps = new Map<string, string>()): Map<string, string> {
  for (const path of FS.readdir(HOME + folder).filter((name) => name !== "." && name !== "..").map((name) => folder + name)) {
    const { mode, ino, size, mtime } = FS.stat(HOME + path);
    const before = stamps.size;
    if (!FS.isDir(mode)) stamps.set(path, `${ino} ${size} ${mtime.getTime()}`);
    else if (survey({ FS } as Library, `${path}/`, stamps).size === before) FS.rmdir(HOME + path);
  }
  return stamps;
}

function apply({ FS }: Library, changes: Change[], present: Map<string, string>): void {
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
  apply(own, request.changes, survey(own));
  const before = survey(own);
  own.callMain(request.words);
  const after = survey(own);
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
  reply({ kind: "changes", changes: paths.map((path) => [path, after.has(path) ? own.FS.readFile(HOME + path) : null]) });
}

onmessage = ({ data }: MessageEvent<Request>) => {
  lastWords = "";
  serve(data).catch((error: unknown) => reply({ kind: "crash", text: lastWords || String(error) }));
};
