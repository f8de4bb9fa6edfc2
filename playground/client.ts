/** The page's side of a web worker. */
import type { Diagnostic } from "../src/index.ts";
import type { jobs } from "./jobs.ts";

/** From the build: the worker's code, in gzip and then base64. */
declare const WORKER_CODE: string;

type Jobs = typeof jobs;

export interface Outcome<Value> {
  /** Absent if the job failed. */
  readonly value?: Value;
  readonly diagnostics: readonly Diagnostic[];
}

/** A page that is opened from a folder may not start a worker from a file, so it carries the code itself. */
async function unpackWorker(): Promise<string> {
  const packed = await fetch(`data:;base64,${WORKER_CODE}`);
  const code = await new Response(packed.body?.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  return URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
}

const workerUrl = unpackWorker();

export class Client {
  private worker: Worker | undefined;
  /** A worker answers in order. */
  private waiting: ((outcome: Outcome<never>) => void)[] = [];

  async ask<Job extends keyof Jobs>(
    job: Job,
    ...[input]: Parameters<Jobs[Job]>
  ): Promise<Outcome<ReturnType<Jobs[Job]>>> {
    const url = await workerUrl;
    this.worker ??= this.start(url);
    this.worker.postMessage({ job, input });
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** Ends the jobs under way, which fail with `message`. The next job gets a new worker. */
  stop(message: string): void {
    this.worker?.terminate();
    this.worker = undefined;
    const diagnostics = [{ file: "wavesmith", line: 0, column: 0, message }];
    for (const resolve of this.waiting.splice(0)) resolve({ diagnostics });
  }

  private start(url: string): Worker {
    const worker = new Worker(url);
    worker.onmessage = ({ data }) => this.waiting.shift()?.(data);
    worker.onerror = ({ message }) => this.stop(`the compiler stopped: ${message}`);
    return worker;
  }
}

/** Wraps `work` so that the calls that come while it runs become one more run. Fast typing then builds no queue. */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let isRunning = false;
  let isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isDue) {
        isDue = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}
