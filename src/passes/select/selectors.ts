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

/** Objects with the same properties in the same order are fast to read. */
function uniform(selector: Selector | undefined): Selector | undefined {
  if (!selector) return undefined;
  const { select, isScalar, hasScalarResults, scalarOperands, isRepeated } = selector;
  return { select, isScalar, hasScalarResults, scalarOperands, isRepeated };
}

const byOpcode = Array.from({ length: Op.Count }, (_, opcode: Op) => uniform(all[opcode]));
const byName = new Map(Object.entries(all).map(([name, selector]) => [name, uniform(selector)]));
const matrix = uniform(matrixSelector);

/** For a generic instruction. */
export function selectorOf(fn: MachineFunction, inst: Inst): Selector | undefined {
  const opcode = fn.opcode(inst);
  if (!isIntrinsicOpcode(opcode)) return byOpcode[opcode];
  const name = intrinsicName(fn, inst);
  return byName.get(name) ?? (opcode === Op.G_INTRINSIC_CONVERGENT && MATRIX_INTRINSIC.test(name) ? matrix : undefined);
}
