import { assets } from "./assets";
import type { Bytes, Progress, Reply, Request, Verdict } from "./protocol";

export interface Outcome {
  failed: boolean;
  /** What the command line would print as results. */
  output: string;
  messages: string;
  verdict?: Verdict;
}

/** Files in memory, and a worker that runs commands among them, one at a time. They outlive a worker that is stopped. */
export class Folder {
  private files = new Map<string, Bytes>();
  private unsent = new Set<string>();
  private worker?: Worker;
  private abandon?: (reason: Error) => void;
  private queue: Promise<unknown> = Promise.resolve();

  write(path: string, content: string | Bytes): void {
    this.files.set(path, typeof content === "string" ? new TextEncoder().encode(content) : content);
    this.unsent.add(path);
  }

  read(path: string): Bytes | undefined {
    return this.files.get(path);
  }

  list(prefix: string): string[] {
    return [...this.files.keys()].filter((path) => path.startsWith(prefix));
  }

  remove(prefix: string): void {
    for (const path of this.list(prefix)) {
      this.files.delete(path);
      this.unsent.add(path);
    }
  }

  /** A run that is being sampled is left as of its last checkpoint. */
  stop(reason = new Error("Stopped.")): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.unsent = new Set(this.files.keys());
    this.abandon?.(reason);
  }

  run(words: string[], onProgress?: (progress: Progress) => void): Promise<Outcome> {
    const outcome = this.queue.then(() => this.runNow(words, onProgress));
    this.queue = outcome.catch(() => undefined);
    return outcome;
  }

  /** Its output; a fault is thrown. */
  async get(...words: string[]): Promise<string> {
    const outcome = await this.run(words);
    if (outcome.failed) throw new Error(outcome.messages);
    return outcome.output;
  }

  private async runNow(words: string[], onProgress?: (progress: Progress) => void): Promise<Outcome> {
    const { library, workerAddress } = await assets;
    const changes: Request["changes"] = [...this.unsent].map((path) => [path, this.files.get(path) ?? null]);
    const request: Request = { library: this.worker ? null : library, changes, words };
    const worker = (this.worker ??= new Worker(workerAddress));
    const outcome: Outcome = { failed: true, output: "", messages: "" };
    this.unsent.clear();
    return new Promise((resolve, reject) => {
      this.abandon = reject;
      worker.onerror = (error) => this.stop(new Error(`This browser could not run bcpc: ${error.message}`));
      worker.onmessage = ({ data }: MessageEvent<Reply>) => {
        if (this.worker !== worker) return;
        if ("changes" in data) this.take(data.changes);
        if (data.kind === "progress") onProgress?.(data);
        else if (data.kind === "crash") this.stop(new Error(`bcpc had to stop, perhaps for lack of memory. ${data.text}`));
        else if (data.kind === "done") resolve(outcome);
        else if (data.kind === "verdict") outcome.verdict = data;
        else if (data.kind === "end") outcome.failed = data.status === 1 || data.status === 2;
        else if (data.kind === "message") outcome.messages += data.text;
        else if ("text" in data) outcome.output += data.text;
      };
      worker.postMessage(request);
    });
  }

  private take(changes: Request["changes"]): void {
    for (const [path, bytes] of changes.filter(([path]) => !this.unsent.has(path))) {
      if (bytes) this.files.set(path, bytes);
      else this.files.delete(path);
    }
  }
}
