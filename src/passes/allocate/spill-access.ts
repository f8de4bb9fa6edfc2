/** The instructions that move a value to its home and back. `frame.ts` says where homes are. */

import { Op, opcode } from "../../isa/opcodes.ts";
import { dwordsOf, File, fileOf, firstUnit, NO_REG, physical, type Reg } from "../../isa/registers.ts";
import type { Builder } from "../../mir/builder.ts";
import type { MachineFunction } from "../../mir/function.ts";
import { Access } from "../../mir/memory.ts";
import { S_MOV_B32, S_MOV_B64, V_MOV_B32 } from "../../mir/moves.ts";
import { type Inst, NO_INST, RegFlag } from "../../mir/operands.ts";
import { emitCopy } from "./copies.ts";
import { type Frame, frameBase } from "./frame.ts";
import { accessScratch, largestScratchOffset } from "./scratch.ts";

const V_WRITELANE = opcode("V_WRITELANE_B32");
const V_READLANE = opcode("V_READLANE_B32");
const MOST_DWORDS = 4;

/**
 * Widens a copy to or from a home, the operand `homeIndex`, by those after it that go on with the next register and
 * the next home. A buffer interleaves its lanes' dwords, so only scratch instructions can move several.
 */
export function absorbTransfers(frame: Frame, fn: MachineFunction, copy: Inst, homeIndex: number): void {
  const { numbers } = frame.homes;
  const reg = fn.reg(copy, 1 - homeIndex);
  const number = numbers.get(fn.reg(copy, homeIndex)) as number;
  if (!fn.target.hasArchitectedFlatScratch || fileOf(reg) !== File.Vector || number < frame.homeAgprs.length) return;
  if (fn.target.needsAlignedVgprs && firstUnit(reg) % 2 !== 0) return;
  for (let dwords = 1, next = fn.next(copy); dwords < MOST_DWORDS && next !== NO_INST; next = fn.next(copy)) {
    const goesOn =
      fn.opcode(next) === Op.COPY &&
      fn.reg(next, 1 - homeIndex) === physical(firstUnit(reg) + dwords) &&
      fileOf(fn.reg(next, 1 - homeIndex)) === File.Vector &&
      numbers.get(fn.reg(next, homeIndex)) === number + dwords;
    if (!goesOn || fn.regFlags(next, 0) & RegFlag.Dead) return;
    fn.setReg(copy, 1 - homeIndex, physical(firstUnit(reg), ++dwords));
    fn.erase(next);
  }
}

export function emitStore(b: Builder, frame: Frame, home: Reg, reg: Reg): void {
  if (fileOf(reg) === File.Scalar) b.fn.info.spilledSgprs++;
  else b.fn.info.spilledVgprs += dwordsOf(reg);
  transfer(b, frame, Access.Store, reg, home);
}

export function emitReload(b: Builder, frame: Frame, reg: Reg, home: Reg): void {
  transfer(b, frame, Access.Load, reg, home);
}

/** `position` counts through the lanes of all the frame's lane VGPRs. */
export function transferLane(b: Builder, frame: Frame, access: Access, reg: Reg, position: number): void {
  const { waveSize } = b.fn.target;
  const holder = frame.laneVgprs[Math.floor(position / waveSize)];
  const lane = position % waveSize;
  if (access === Access.Load) b.begin(V_READLANE).def(reg).use(holder).imm(lane).end();
  else b.begin(V_WRITELANE).def(holder).use(reg).imm(lane).use(holder).end();
}

function transfer(b: Builder, frame: Frame, access: Access, reg: Reg, home: Reg): void {
  const number = frame.homes.numbers.get(home) as number;
  const { homeAgprs, scalarHomesInLanes, dataTemporary } = frame;
  if (fileOf(reg) === File.Scalar) {
    if (number < scalarHomesInLanes) transferLane(b, frame, access, reg, number);
    else transferScalar(b, frame, access, reg, number - scalarHomesInLanes);
  } else if (number >= homeAgprs.length) {
    transferVector(b, frame, access, reg, frame.scalarHomesInMemory + number - homeAgprs.length);
  } else if (access === Access.Load) {
    emitCopy(b, reg, homeAgprs[number], dataTemporary);
  } else {
    emitCopy(b, homeAgprs[number], reg, dataTemporary);
  }
}

/** Goes through the first lane's stack, with only that lane switched on. */
function transferScalar(b: Builder, frame: Frame, access: Access, reg: Reg, dword: number): void {
  const { exec } = b.fn.target;
  const { dataTemporary, execTemporary } = frame;
  emitCopy(b, execTemporary, exec, NO_REG);
  b.begin(dwordsOf(exec) === 1 ? S_MOV_B32 : S_MOV_B64)
    .def(exec)
    .imm(1)
    .end();
  if (access === Access.Store) emitCopy(b, dataTemporary, reg, NO_REG);
  transferVector(b, frame, access, dataTemporary, dword);
  if (access === Access.Load) b.begin(V_READLANE).def(reg).use(dataTemporary).imm(0).end();
  emitCopy(b, exec, execTemporary, NO_REG);
}

function transferVector(b: Builder, frame: Frame, access: Access, reg: Reg, dword: number): void {
  const { target, info } = b.fn;
  const { descriptor, dataTemporary, addressTemporary } = frame;
  const offset = frame.homesStart + 4 * dword;
  const isFar = offset > largestScratchOffset(target);
  const data = fileOf(reg) === File.Accumulator && !target.hasUnifiedRegisterFile ? dataTemporary : reg;
  if (isFar) b.begin(V_MOV_B32).def(addressTemporary).imm(offset).end();
  if (access === Access.Store) emitCopy(b, data, reg, NO_REG);
  const index = isFar ? addressTemporary : NO_REG;
  accessScratch(b, access, data, { descriptor, base: frameBase(info), index, offset: isFar ? 0 : offset });
  if (access === Access.Load) emitCopy(b, reg, data, NO_REG);
}
