/** Loads, stores and atomics of the vector unit, in every address space. Lanes take turns, lowest first. */
import { Format, Role } from "../../isa/instruction-info.ts";
import { AccessKind, Half, type MemoryAccess, takesComparand } from "../../isa/memory/access.ts";
import { DATA_FORMATS, decodeFormat, formatPair, NumberFormat } from "../../isa/memory/buffer-formats.ts";
import { Unit } from "../../isa/registers.ts";
import { field, highWord, joinWords, lowWord } from "../alu/bits.ts";
import { Queue } from "../counters.ts";
import { Fault, fault } from "../fault.ts";
import { type Execute, type Instruction, unitsOf } from "../instruction.ts";
import type { Wave } from "../wave.ts";
import { bindAddress } from "./addressing.ts";
import { atomicMeaning } from "./atomics.ts";
import { BufferDescriptor } from "./buffer.ts";
import { ElementFormat } from "./formats.ts";
import { type Locate, OUT_OF_RANGE, Port } from "./port.ts";
import { SHARED_BASE } from "./regions.ts";

/** Prepares one run of the instruction, and returns what it does for each lane. */
type Transfer = (wave: Wave, port: Port, locate: Locate) => (lane: number) => void;

/** The units that data comes from, or goes to, in order. */
const dataUnits = (inst: Instruction): number[] => [
  ...unitsOf(inst.register(Role.Vdata)),
  ...unitsOf(inst.register(Role.Data1)),
];
const resultUnits = (inst: Instruction): number[] => unitsOf(inst.register(Role.Vdst));

export function bindVectorMemory(inst: Instruction, access: MemoryAccess): Execute {
  if (access.kind === AccessKind.Other) return bindOther(inst);
  if (
    access.bytes > 16 ||
    inst.operation.includes("_TR_") ||
    (access.usesLds && (access.components > 0 || access.kind !== AccessKind.Load))
  ) {
    inst.unsupported();
  }
  const address = bindAddress(inst, access);
  const transfer = chooseTransfer(inst, access);
  const results = resultUnits(inst);
  const queue =
    inst.info.format === Format.Ds ? Queue.Lds : results.length > 0 || access.usesLds ? Queue.Load : Queue.Store;
  const heldData = inst.target.storesReadDataLate && queue !== Queue.Lds ? dataUnits(inst) : [];
  inst.queue = queue;
  return (wave) => {
    const locate = address(wave);
    const port = new Port(wave, inst, locate);
    const { list, count } = wave.active();
    const move = count > 0 ? transfer(wave, port, locate) : () => {};
    let i = 0;
    try {
      for (; i < count; i++) move(list[i]);
    } catch (error) {
      if (error instanceof Fault) error.lane = list[i];
      throw error;
    }
    if (access.hasTfe) for (i = 0; i < count; i++) wave.vector(results[results.length - 1])[list[i]] = 0;
    port.finish(queue, results);
    if (heldData.length > 0) wave.counters.issue(Queue.StoreData, inst, heldData);
  };
}

function chooseTransfer(inst: Instruction, access: MemoryAccess): Transfer {
  if (access.kind === AccessKind.Atomic) return atomic(inst, access);
  if (access.components > 0)
    return access.kind === AccessKind.Load ? formattedLoad(inst, access) : formattedStore(inst, access);
  return access.kind === AccessKind.Load ? load(inst, access) : store(inst, access);
}

const valueCount = (access: MemoryAccess): number => (access.pairStride > 0 ? 2 : 1);

function checkAlignment(port: Port, lane: number, access: MemoryAccess): void {
  if (!port.needsAlignment) return;
  for (let value = 0; value < valueCount(access); value++)
    port.checkAlignment(lane, value * access.bytes, access.bytes);
}

function withHalf(old: number, half: Half, value: number): number {
  if (half === Half.None) return value;
  return half === Half.Low ? (old & ~0xffff) | (value & 0xffff) : (old & 0xffff) | (value << 16);
}

/** A lane's words, held until its address registers have been used for the last time. */
const loaded = new Int32Array(4);

function load(inst: Instruction, access: MemoryAccess): Transfer {
  const size = Math.min(access.bytes, 4);
  const words = (access.bytes / size) * valueCount(access);
  const first = inst.unit(Role.Vdst);
  return (wave, port) => (lane) => {
    checkAlignment(port, lane, access);
    for (let word = 0; word < words; word++) loaded[word] = port.read(lane, 4 * word, size);
    if (access.isSigned) loaded[0] = field(loaded[0], 0, 8 * size, true);
    if (access.usesLds) {
      const address = SHARED_BASE + (wave.scalars[Unit.M0] & 0xffff) + inst.field(Role.Offset) + 4 * lane;
      port.writeAt(wave.memoryAt(address), lane, address, 4, loaded[0]);
      return;
    }
    for (let word = 0; word < words; word++) {
      const register = wave.vector(first + word);
      register[lane] = withHalf(register[lane], access.half, loaded[word]);
    }
  };
}

function store(inst: Instruction, access: MemoryAccess): Transfer {
  const size = Math.min(access.bytes, 4);
  const words = (access.bytes / size) * valueCount(access);
  const units = dataUnits(inst);
  const shift = access.half === Half.High ? 16 : 0;
  return (wave, port) => (lane) => {
    checkAlignment(port, lane, access);
    for (let word = 0; word < words; word++) port.write(lane, 4 * word, size, wave.vector(units[word])[lane] >> shift);
  };
}

function atomic(inst: Instruction, access: MemoryAccess): Transfer {
  const apply = atomicMeaning(access.atomic, 8 * access.bytes) ?? inst.unsupported();
  const isWide = access.bytes === 8;
  const [units, results] = [dataUnits(inst), resultUnits(inst)];
  const swaps = takesComparand(access.atomic) && access.hasComparandFirst;
  return (wave, port) => (lane) => {
    checkAlignment(port, lane, access);
    const words = units.map((unit) => wave.vector(unit)[lane]);
    const operand = (n: number): bigint =>
      isWide ? joinWords(words[2 * n], words[2 * n + 1]) : joinWords(words[n], 0);
    const olds: number[] = [];
    for (let value = 0; value < valueCount(access); value++) {
      const at = value * access.bytes;
      const [low, high] = [port.read(lane, at, 4), isWide ? port.read(lane, at + 4, 4) : 0];
      const next = apply(joinWords(low, high), operand(swaps ? 1 : value), operand(swaps ? 0 : 1));
      port.write(lane, at, 4, lowWord(next));
      if (isWide) port.write(lane, at + 4, 4, highWord(next));
      olds.push(...(isWide ? [low, high] : [low]));
    }
    if (access.returns) for (const [word, old] of olds.entries()) wave.vector(results[word])[lane] = old;
  };
}

const FOUR_FLOATS = formatPair(DATA_FORMATS.indexOf("32_32_32_32"), NumberFormat.FLOAT);
const IN_ORDER = [4, 5, 6, 7];

/** A typed instruction brings its own format. A stand-in takes four floats where there is no valid one. */
function formatOf(wave: Wave, inst: Instruction, { isD16 }: MemoryAccess): [ElementFormat, selectors: number[]] {
  const buffer = new BufferDescriptor(wave, inst);
  const isTyped = inst.has(Role.BufferFormat);
  const format = new ElementFormat(
    isTyped ? decodeFormat(inst.target, inst.field(Role.BufferFormat)) : buffer.format,
    isD16,
  );
  if (wave.standInFor(buffer.base) && !(isTyped && format.isValid))
    return [new ElementFormat(FOUR_FLOATS, isD16), IN_ORDER];
  if (!format.isValid) fault("uses an invalid buffer format");
  return [format, isTyped ? IN_ORDER : buffer.selectors];
}

/** The register, counted from the first, and the half of it that holds a component. */
function componentPlace(inst: Instruction, isD16: boolean, component: number): [index: number, half: Half] {
  if (!isD16 || inst.target.hasUnpackedD16) return [component, Half.None];
  return [component >> 1, component & 1 || inst.info.row.access?.half === Half.High ? Half.High : Half.Low];
}

export function setComponent(
  wave: Wave,
  inst: Instruction,
  isD16: boolean,
  lane: number,
  component: number,
  bits: number,
): void {
  const [index, half] = componentPlace(inst, isD16, component);
  const register = wave.vector(inst.unit(Role.Vdst) + index);
  register[lane] = withHalf(register[lane], half, bits);
}

export function getComponent(wave: Wave, inst: Instruction, isD16: boolean, lane: number, component: number): number {
  const [index, half] = componentPlace(inst, isD16, component);
  return field(wave.vector(inst.unit(Role.Vdata) + index)[lane], half === Half.High ? 16 : 0, isD16 ? 16 : 32);
}

const wordOffsets = ({ bytes }: ElementFormat): number[] => [0, 4, 8, 12].filter((offset) => offset < bytes);

/** The range check takes an element as a whole. */
const isInRange = (locate: Locate, lane: number, { bytes }: ElementFormat): boolean =>
  locate(lane, 0, bytes) !== OUT_OF_RANGE;

function formattedLoad(inst: Instruction, access: MemoryAccess): Transfer {
  return (wave, port, locate) => {
    const [format, selectors] = formatOf(wave, inst, access);
    return (lane) => {
      const isRead = isInRange(locate, lane, format);
      const words = wordOffsets(format).map((offset) =>
        isRead ? port.read(lane, offset, Math.min(format.bytes, 4)) : 0,
      );
      for (const [component, selector] of selectors.slice(0, access.components).entries()) {
        const bits = selector < 4 ? format.toRegister(selector & 1) : format.decode(words, selector - 4);
        setComponent(wave, inst, access.isD16, lane, component, bits);
      }
    };
  };
}

function formattedStore(inst: Instruction, access: MemoryAccess): Transfer {
  return (wave, port, locate) => {
    const [format] = formatOf(wave, inst, access);
    return (lane) => {
      if (!isInRange(locate, lane, format)) return;
      const words = format.encode(
        Array.from({ length: access.components }, (_, i) => getComponent(wave, inst, access.isD16, lane, i)),
      );
      for (const offset of wordOffsets(format)) port.write(lane, offset, Math.min(format.bytes, 4), words[offset / 4]);
    };
  };
}

/** Memory is always coherent here, so cache control only takes its place in a queue, if it has one. */
function bindOther(inst: Instruction): Execute {
  const { operation } = inst;
  if (operation === "DS_APPEND" || operation === "DS_CONSUME")
    return bindCounter(inst, operation === "DS_APPEND" ? 1 : -1);
  if (inst.info.format === Format.Ds && operation !== "DS_NOP") inst.unsupported();
  if (inst.info.format !== Format.Global) return () => {};
  return (wave) => wave.counters.issue(operation === "GLOBAL_INV" ? Queue.Load : Queue.Store, inst, []);
}

/** Adds the number of active lanes to a word of LDS, or takes it away. Every lane gets the old value. */
function bindCounter(inst: Instruction, sign: number): Execute {
  if (inst.field(Role.Gds)) inst.unsupported("GDS");
  return (wave) => {
    const port = new Port(wave, inst, () => SHARED_BASE + (wave.scalars[Unit.M0] & 0xffff) + inst.field(Role.Offset));
    const { list, count } = wave.active();
    const old = port.read(0, 0, 4);
    port.write(0, 0, 4, old + sign * count);
    for (const lane of list.subarray(0, count)) wave.vector(inst.unit(Role.Vdst))[lane] = old;
    port.finish(Queue.Lds, resultUnits(inst));
  };
}
