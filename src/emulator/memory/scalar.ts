/** Scalar loads. */
import { Role } from "../../isa/instruction-info.ts";
import { AccessKind, type MemoryAccess } from "../../isa/memory/access.ts";
import { scalarOffsetUnit } from "../../isa/memory/offsets.ts";
import { field } from "../alu/bits.ts";
import { Queue } from "../counters.ts";
import { fault } from "../fault.ts";
import type { Execute, Instruction } from "../instruction.ts";
import type { Wave } from "../wave.ts";
import { BufferDescriptor } from "./buffer.ts";
import { OUT_OF_RANGE } from "./port.ts";

export function bindScalarMemory(inst: Instruction, access: MemoryAccess): Execute {
  if (access.kind === AccessKind.Other) return bindOther(inst);
  if (access.kind !== AccessKind.Load || inst.operation.startsWith("S_SCRATCH")) inst.unsupported();
  const size = Math.min(access.bytes, 4);
  const constant = inst.field(Role.Offset) * scalarOffsetUnit(inst.target);
  const variable = inst.scalar(Role.Soffset);
  const [low, high] = [0, 1].map((word) => inst.scalar(Role.Saddr, word));
  const first = inst.unit(Role.Sdst);

  const locator = (wave: Wave): ((offset: number) => number) => {
    const start = constant + (variable(wave) >>> 0);
    if (inst.has(Role.Saddr)) {
      const base = wave.address(low(wave), high(wave));
      return (offset) => base + start + offset;
    }
    const { base, stride, records, words } = new BufferDescriptor(wave, inst);
    const standIn = wave.standInFor(base);
    if (standIn) return (offset) => standIn.bufferAddress(words, 0, start + offset, 0);
    const limit = records * (inst.target.generation === 8 ? 1 : stride || 1);
    return (offset) => (start + offset + size <= limit ? base + start + offset : OUT_OF_RANGE);
  };

  return (wave) => {
    const { memory, statistics, standIn } = wave.machine;
    const locate = locator(wave);
    for (let offset = 0; offset < access.bytes; offset += 4) {
      const address = locate(offset);
      if (address % size > 0 && !standIn) fault(`loads from an address that is not a multiple of ${size}`);
      const bits = address === OUT_OF_RANGE ? 0 : memory.at(address).readConstant(address, size);
      wave.setScalar(first + offset / 4, field(bits, 0, 8 * size, access.isSigned));
    }
    statistics.bytesRead.global += access.bytes;
    wave.counters.issue(Queue.Scalar, inst, inst.writes);
  };
}

/** Cache control and prefetches do nothing. The clocks count instructions. */
function bindOther(inst: Instruction): Execute {
  if (!inst.has(Role.Sdst)) return () => {};
  if (!inst.operation.startsWith("S_MEM")) inst.unsupported();
  return (wave) => {
    const { scalar, vector, memory } = wave.machine.statistics.instructions;
    wave.setAddress(inst.unit(Role.Sdst), scalar + vector + memory);
    wave.counters.issue(Queue.Scalar, inst, inst.writes);
  };
}
