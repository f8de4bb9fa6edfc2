/**
 * Merges buffer loads, and buffer stores, of consecutive dwords into wider ones.
 *
 * Needs: legal generic instructions.
 *
 * Accesses that differ only in their constant offset form a group, which ends at the first instruction that they may
 * not move across. A merged load takes the place of its first member, and a merged store that of its last. Bounds are
 * checked for each dword, so a wider access has the same effect.
 */
import { AddressSpace } from "../../ir/types.ts";
import { Trait } from "../../isa/instruction-info.ts";
import { withComponents } from "../../isa/memory/buffer-formats.ts";
import { isSwizzled } from "../../isa/memory/cache-policy.ts";
import { Op } from "../../isa/opcodes.ts";
import { NO_REG, type Reg } from "../../isa/registers.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { GenericBuilder } from "../../mir/generic-builder.ts";
import type { MemoryAccess } from "../../mir/memory.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../mir/operands.ts";
import { constantOf, splitConstantOffset } from "../../mir/queries.ts";
import { dwordCount, s32, vector } from "../../mir/types.ts";
import { BufferOperand } from "../buffer-intrinsics.ts";

interface Member {
  readonly inst: Inst;
  /** Its place in the group, in program order. */
  readonly order: number;
  readonly offset: number;
  readonly dwords: number;
}

type Groups = Map<string, Member[]>;

const OFFSET = 1 + BufferOperand.Offset;
const FORMAT = 1 + BufferOperand.Format;
const SCALAR_OFFSET = 2;

const isTyped = (opcode: number): boolean =>
  opcode === Op.G_AMDGPU_TBUFFER_LOAD_FORMAT || opcode === Op.G_AMDGPU_TBUFFER_STORE_FORMAT;

export function mergeBufferAccesses(fn: MachineFunction): void {
  const b = new GenericBuilder(fn);
  const [scalarLoads, loads, stores]: Groups[] = [new Map(), new Map(), new Map()];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      const traits = fn.traits(inst);
      if (!(traits & (Trait.MayLoad | Trait.MayStore | Trait.SideEffects))) continue;
      const opcode = fn.opcode(inst);
      const access = fn.memory(inst);
      if (access?.isSimple && access.addressSpace === AddressSpace.Local) continue;
      const key = keyOf(fn, inst);
      const isStore = key !== undefined && (traits & Trait.MayStore) !== 0;
      if (traits & (Trait.MayStore | Trait.SideEffects) || !access?.isSimple) close(b, loads);
      if (opcode !== Op.G_AMDGPU_S_BUFFER_LOAD && !(isStore && stores.has(key))) close(b, stores);
      if (key !== undefined)
        join(b, opcode === Op.G_AMDGPU_S_BUFFER_LOAD ? scalarLoads : isStore ? stores : loads, key, inst);
    }
    close(b, scalarLoads);
    close(b, loads);
    close(b, stores);
  }
}

/** All that the members of a group share. Undefined for an instruction that cannot be merged. */
function keyOf(fn: MachineFunction, inst: Inst): string | undefined {
  const opcode = fn.opcode(inst);
  const isScalar = opcode === Op.G_AMDGPU_S_BUFFER_LOAD;
  if (!isScalar && opcode !== Op.G_AMDGPU_BUFFER_LOAD && opcode !== Op.G_AMDGPU_BUFFER_STORE && !isTyped(opcode)) {
    return undefined;
  }
  const { isSimple, bytes } = fn.memory(inst) as MemoryAccess;
  const dwords = dwordCount(fn.type(fn.reg(inst, 0)));
  if (!isSimple || bytes !== 4 * dwords) return undefined;
  if (isScalar)
    return `${fn.reg(inst, 1)} ${splitConstantOffset(fn, fn.reg(inst, SCALAR_OFFSET))[0]} ${fn.imm(inst, 3)}`;
  const last = fn.operandCount(inst) - 1;
  if (isSwizzled(fn.imm(inst, last - 1), fn.target)) return undefined;
  let key = `${opcode} ${fn.imm(inst, last - 1)} ${fn.imm(inst, last)}`;
  for (let index = 1; index < OFFSET; index++) {
    const constant = constantOf(fn, fn.reg(inst, index));
    key += constant === undefined ? ` %${fn.reg(inst, index)}` : ` ${constant}`;
  }
  if (!isTyped(opcode)) return key;
  const format = fn.imm(inst, FORMAT);
  return withComponents(fn.target, format, dwords) === format
    ? `${key} ${withComponents(fn.target, format, 1)}`
    : undefined;
}

/** A group stays small, so that looking through it is cheap and nothing moves far. */
const MAX_GROUP = 64;

function join(b: GenericBuilder, groups: Groups, key: string, inst: Inst): void {
  const { fn } = b;
  const isScalar = fn.opcode(inst) === Op.G_AMDGPU_S_BUFFER_LOAD;
  const offset = isScalar ? splitConstantOffset(fn, fn.reg(inst, SCALAR_OFFSET))[1] : fn.imm(inst, OFFSET);
  const dwords = dwordCount(fn.type(fn.reg(inst, 0)));
  if (offset % 4 !== 0 && isScalar) return;
  let group = groups.get(key) ?? [];
  const overlaps = (other: Member): boolean =>
    other.offset < offset + 4 * dwords && offset < other.offset + 4 * other.dwords;
  if (group.length === MAX_GROUP || group.some(overlaps)) {
    mergeGroup(b, group);
    group = [];
  }
  group.push({ inst, order: group.length, offset, dwords });
  groups.set(key, group);
}

function close(b: GenericBuilder, groups: Groups): void {
  if (groups.size === 0) return;
  for (const group of groups.values()) mergeGroup(b, group);
  groups.clear();
}

function hasInstruction({ fn }: GenericBuilder, inst: Inst, dwords: number): boolean {
  const isScalar = fn.opcode(inst) === Op.G_AMDGPU_S_BUFFER_LOAD;
  if (dwords === 3) return isScalar ? fn.target.hasScalarDwordx3 : fn.target.hasDwordx3;
  return dwords === 2 || dwords === 4 || (dwords === 8 && isScalar);
}

const MAX_DWORDS = 8;

function mergeGroup(b: GenericBuilder, group: Member[]): void {
  group.sort((x, y) => x.offset - y.offset);
  for (let start = 0; start < group.length; ) {
    const { offset, inst } = group[start];
    let end = start + 1;
    for (let next = start + 1, dwords = group[start].dwords; next < group.length && dwords < MAX_DWORDS; next++) {
      if (group[next].offset !== offset + 4 * dwords || offset % 4 !== 0) break;
      dwords += group[next].dwords;
      if (hasInstruction(b, inst, dwords)) end = next + 1;
    }
    if (end > start + 1) mergeRun(b, group.slice(start, end));
    start = end;
  }
}

/** `run` is in order of address. */
function mergeRun(b: GenericBuilder, run: Member[]): void {
  const { fn } = b;
  const lowest = run[0];
  const opcode = fn.opcode(lowest.inst);
  const isLoad = fn.defCount(lowest.inst) > 0;
  const place = run.reduce((best, member) => (member.order < best.order === isLoad ? member : best)).inst;
  const dwords = run.reduce((sum, member) => sum + member.dwords, 0);
  const type = vector(dwords, s32);
  b.before(place);
  const data = isLoad
    ? fn.newReg(type)
    : b.merge(
        type,
        run.flatMap(({ inst }) => b.words(fn.reg(inst, 0))),
      );
  b.begin(opcode).memory((fn.memory(lowest.inst) as MemoryAccess).resized(type, 0));
  if (isLoad) b.def(data);
  else b.use(data);
  for (let index = 1; index < fn.operandCount(place); index++) {
    if (opcode === Op.G_AMDGPU_S_BUFFER_LOAD && index === SCALAR_OFFSET) b.use(scalarOffset(b, lowest));
    else if (index === OFFSET) b.imm(lowest.offset);
    else if (index === FORMAT && isTyped(opcode)) b.imm(withComponents(fn.target, fn.imm(place, FORMAT), dwords));
    else b.from(place, index);
  }
  b.end();
  const words = isLoad ? b.words(data) : [];
  for (const { inst, dwords } of isLoad ? run : []) {
    const result = fn.reg(inst, 0);
    fn.replaceUses(result, b.merge(fn.type(result), words.splice(0, dwords)));
  }
  for (const { inst } of run) fn.erase(inst);
}

/** The member's offset, computed again at the cursor, which may be before it. */
function scalarOffset(b: GenericBuilder, { inst, offset }: Member): Reg {
  const { fn } = b;
  const original = fn.reg(inst, SCALAR_OFFSET);
  const [base] = splitConstantOffset(fn, original);
  if (base === NO_REG) return b.constant(s32, offset);
  const sum = fn.definition(original);
  return base === original ? base : b.withConstant(fn.opcode(sum) as Op, base, offset, fn.flags(sum));
}
