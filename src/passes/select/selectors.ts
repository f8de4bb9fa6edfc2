/** The selectors that are written as code. Whatever they do not select goes to the rules. */

import { Op } from "../../isa/opcodes.ts";
import type { MachineFunction } from "../../mir/function.ts";
import type { Inst } from "../../mir/operands.ts";
import { intrinsicName, isIntrinsicOpcode } from "../../mir/queries.ts";
import { bufferSelectors } from "./buffer.ts";
import { callSelectors } from "./calls.ts";
import { conditionSelectors } from "./conditions.ts";
import { graphicsSelectors } from "./graphics.ts";
import { imageSelectors } from "./image.ts";
import { MATRIX_INTRINSIC, matrixSelector } from "./matrix.ts";
import { memorySelectors } from "./memory.ts";
import { narrowFormatSelectors } from "./narrow-formats.ts";
import { pairSelectors } from "./pairs.ts";
import type { Selector, Selectors } from "./selection.ts";
import { shapeSelectors } from "./shapes.ts";
import { specialMemorySelectors } from "./special-memory.ts";
import { systemSelectors } from "./system.ts";
import { waveSelectors } from "./waves.ts";

const all: Selectors = {
  ...shapeSelectors,
  ...callSelectors,
  ...conditionSelectors,
  ...graphicsSelectors,
  ...memorySelectors,
  ...pairSelectors,
  ...imageSelectors,
  ...bufferSelectors,
  ...waveSelectors,
  ...specialMemorySelectors,
  ...systemSelectors,
  ...narrowFormatSelectors,
};

const byOpcode = Array.from({ length: Op.Count }, (_, opcode: Op) => all[opcode]);
const byName = new Map(Object.entries(all));

/** For a generic instruction. */
export function selectorOf(fn: MachineFunction, inst: Inst): Selector | undefined {
  const opcode = fn.opcode(inst);
  if (!isIntrinsicOpcode(opcode)) return byOpcode[opcode];
  const name = intrinsicName(fn, inst);
  const isMatrix = opcode === Op.G_INTRINSIC_CONVERGENT && MATRIX_INTRINSIC.test(name);
  return isMatrix ? matrixSelector : byName.get(name);
}
