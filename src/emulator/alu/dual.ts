/** Dual issue: two instructions that both read their sources before either writes. */
import type { DualRow } from "../../isa/instructions/vector-dual.ts";
import { opcode } from "../../isa/opcodes.ts";
import { McInstruction } from "../../mc/instruction.ts";
import { type Execute, Instruction } from "../instruction.ts";
import { MAX_LANES } from "../wave.ts";
import { bindAlu } from "./evaluate.ts";

const held = new Int32Array(MAX_LANES);

export function bindDual(inst: Instruction): Execute {
  const { kinds, values, highs } = inst.operands;
  const [first, second] = (inst.info.row as DualRow).halves.map(({ component, operands }) => {
    const half = new McInstruction().reset(opcode(`V_${component.name}`));
    for (const index of operands) half.add(kinds[index], values[index], highs[index]);
    return bindAlu(new Instruction(half, inst.target, inst.address, inst.size));
  });
  const unit = inst.unitAt(0);
  const exchange = (register: Int32Array): void => {
    for (let lane = 0; lane < register.length; lane++) {
      const word = register[lane];
      register[lane] = held[lane];
      held[lane] = word;
    }
  };
  return (wave) => {
    const register = wave.vector(unit);
    held.set(register);
    first(wave);
    exchange(register);
    second(wave);
    exchange(register);
  };
}
