// What passes between the page and a worker.

export type Bytes = Uint8Array<ArrayBuffer>;

export interface Trace {
  name: string;
  chains: number[][];
}

export interface Progress {
  kind: "progress";
  text: string;
  share: number;
  traces: Trace[];
}

export interface Verdict {
  kind: "verdict";
  text: string;
  converged: boolean;
}

/** As src/web/entry.c prints them. */
export type Event = Progress | Verdict | { kind: "text" | "table" | "message"; text: string } | { kind: "end"; status: number };

/** A path with its new bytes, or with null if it is gone. */
export type Change = [path: string, bytes: Bytes | null];

export interface Request {
  library: Bytes | null;
  changes: Change[];
  words: string[];
}

/** "done" is the last reply to a request. */
export type Reply = Event | { kind: "checkpoint" | "done"; changes: Change[] } | { kind: "crash"; text: string };
