/** The web worker: answers each request with a value or with diagnostics. */
import { diagnosticsOf, jobs } from "./jobs.ts";

self.onmessage = ({ data: { job, input } }: MessageEvent<{ job: keyof typeof jobs; input: never }>) => {
  try {
    postMessage({ value: jobs[job](input), diagnostics: [] });
  } catch (error) {
    postMessage({ diagnostics: diagnosticsOf(error) });
  }
};
