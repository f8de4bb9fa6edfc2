import fc from "fast-check";
import { afterEach } from "vitest";

// Property tests are reproducible. Set SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

// Vitest fails a run whose worker hears nothing for a minute, as it would in a long file of synchronous tests.
afterEach(() => new Promise((resolve) => setImmediate(resolve)));
