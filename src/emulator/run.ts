/** The emulator's entry point. */
import { loadCodeObject } from "../object/code-object.ts";
import { NO_POSITION, Source, WavesmithError, withSource } from "../support/diagnostics.ts";
import { dispatch } from "./dispatch.ts";
import { type Argument, checkLaunch, type Launch, LaunchError } from "./launch.ts";
import type { RunOptions, Statistics } from "./machine.ts";
import { AddressSpace } from "./memory/regions.ts";
import { positionOfField } from "./text.ts";
import { agree, decodeElements, ELEMENT_TYPES, type Element, type ElementType } from "./values.ts";

/** An argument after the run. Only buffers change. */
export interface ArgumentResult {
  readonly type: ElementType;
  readonly bytes: Uint8Array;
  /** Decoded from `bytes` each time. */
  readonly values: Element[];
}

/** An element that is not what its buffer's `expect` says. */
export interface Difference {
  readonly argument: number;
  readonly index: number;
  readonly actual: Element;
  readonly expected: Element;
}

export interface RunResult {
  readonly args: readonly ArgumentResult[];
  readonly differences: readonly Difference[];
  readonly statistics: Statistics;
}

/** Sections of a code object are aligned to at most this. */
export const IMAGE_ALIGNMENT = 0x10000;

/**
 * Runs a kernel of a relocatable or shared code object. The launch is not changed.
 * Throws a `WavesmithError` if the launch does not fit, or if the kernel does what hardware would get silently wrong.
 */
export function run(object: Uint8Array, launch: Launch, options: RunOptions = {}): RunResult {
  return reportingErrors(options, () => {
    const checked = checkLaunch(launch);
    const memory = new AddressSpace();
    const base = memory.nextBase(IMAGE_ALIGNMENT);
    const statistics = dispatch(loadCodeObject(object, base), base, memory, checked, options);
    return { args: checked.args.map(resultOf), differences: checked.args.flatMap(differencesOf), statistics };
  });
}

export function reportingErrors<T>(options: RunOptions, work: () => T): T {
  const { fileName = "<object>", launchName = "<launch>", launchText: text = "" } = options;
  try {
    return withSource(new Source(fileName, ""), work);
  } catch (error) {
    if (!(error instanceof LaunchError)) throw error;
    const position = text ? positionOfField(text, error.field) : NO_POSITION;
    throw new WavesmithError([new Source(launchName, text).diagnostic(position, error.message)]);
  }
}

function resultOf({ type, bytes }: Argument): ArgumentResult {
  return {
    type,
    bytes,
    get values() {
      return decodeElements(type, bytes);
    },
  };
}

function differencesOf({ type, bytes, expected, tolerance }: Argument, argument: number): Difference[] {
  if (!expected) return [];
  const wanted = decodeElements(type, expected);
  return decodeElements(type, bytes).flatMap((actual, index) =>
    agree(actual, wanted[index], tolerance ?? ELEMENT_TYPES[type].tolerance ?? 0)
      ? []
      : [{ argument, index, actual, expected: wanted[index] }],
  );
}
