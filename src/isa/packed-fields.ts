/** The fields that some instructions pack into their immediates. */
import type { Target } from "./target.ts";

/** A run of an immediate's bits, or two where a later generation widened the field. */
export class PackedField {
  /** In a wait, this means "do not wait". */
  readonly max: number;

  constructor(
    readonly name: string,
    private readonly shift: number,
    private readonly width: number,
    private readonly highShift = 0,
    highWidth = 0,
  ) {
    this.max = (1 << (width + highWidth)) - 1;
  }

  get(immediate: number): number {
    const low = (immediate >> this.shift) & ((1 << this.width) - 1);
    return (low | ((immediate >> this.highShift) << this.width)) & this.max;
  }

  /** `immediate` with this field changed. A value too large for it becomes `max`. */
  set(immediate: number, value: number): number {
    return (immediate & ~this.place(this.max)) | this.place(Math.min(value, this.max));
  }

  private place(value: number): number {
    return ((value & ((1 << this.width) - 1)) << this.shift) | ((value >> this.width) << this.highShift);
  }
}

/** The immediate in which each field has its greatest value. */
export const allMax = (fields: readonly PackedField[]): number =>
  fields.reduce((immediate, field) => field.set(immediate, field.max), 0);

export type WaitcntFields = readonly [vm: PackedField, exp: PackedField, lgkm: PackedField];

const EXPCNT = new PackedField("expcnt", 4, 3);
const SPLIT_VMCNT = new PackedField("vmcnt", 0, 4, 14, 2);
/** Up to GFX8, GFX9, GFX10, and from GFX11. */
const WAITCNT: readonly WaitcntFields[] = [
  [new PackedField("vmcnt", 0, 4), EXPCNT, new PackedField("lgkmcnt", 8, 4)],
  [SPLIT_VMCNT, EXPCNT, new PackedField("lgkmcnt", 8, 4)],
  [SPLIT_VMCNT, EXPCNT, new PackedField("lgkmcnt", 8, 6)],
  [new PackedField("vmcnt", 10, 6), new PackedField("expcnt", 0, 3), new PackedField("lgkmcnt", 4, 6)],
];

/** Of `s_waitcnt`. */
export const waitcntFields = ({ generation }: Target): WaitcntFields =>
  WAITCNT[Math.min(Math.max(generation - 8, 0), 3)];

/** Of `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt`. */
export const COMBINED_WAIT = { memory: new PackedField("memory", 8, 6), ds: new PackedField("ds", 0, 6) } as const;

/** Of `s_waitcnt_depctr`, which GFX12 calls `s_wait_alu`. Compilers start from `NO_DEPENDENCY`. */
export const DEPCTR = {
  holdCount: new PackedField("depctr_hold_cnt", 7, 1),
  saSdst: new PackedField("depctr_sa_sdst", 0, 1),
  vaVdst: new PackedField("depctr_va_vdst", 12, 4),
  vaSdst: new PackedField("depctr_va_sdst", 9, 3),
  vaSsrc: new PackedField("depctr_va_ssrc", 8, 1),
  vaVcc: new PackedField("depctr_va_vcc", 1, 1),
  vmVsrc: new PackedField("depctr_vm_vsrc", 2, 3),
} as const;

export const NO_DEPENDENCY = 0xffff;

/** Of `s_delay_alu`: what the next instruction waits for, how far it is to a second one, and what that waits for. */
export const DELAY_ALU = {
  first: new PackedField("instid0", 0, 4),
  skip: new PackedField("instskip", 4, 3),
  second: new PackedField("instid1", 7, 4),
} as const;

/** Values of `DELAY_ALU.first` and `second`. Each kind counts up from its first. */
export enum Delay {
  None,
  Valu1,
  Transcendental1 = 5,
  FmaAccumulator1 = 8,
  Salu1,
}

/** Of `s_getreg` and `s_setreg`. */
export const HWREG = {
  id: new PackedField("id", 0, 6),
  offset: new PackedField("offset", 6, 5),
  widthMinusOne: new PackedField("width", 11, 5),
} as const;

export enum HardwareRegister {
  Mode = 1,
  Status = 2,
  TrapStatus = 3,
  SharedMemoryBases = 15,
  FlatScratchLo = 20,
  FlatScratchHi = 21,
  ShaderCycles = 29,
  ShaderCyclesHi = 30,
}

export function packHwreg(id: number, offset = 0, width = 32): number {
  return HWREG.widthMinusOne.set(HWREG.offset.set(id, offset), width - 1);
}

/** Of `s_sendmsg` before GFX11. From there on the immediate is the message alone. */
export const SENDMSG = {
  id: new PackedField("id", 0, 4),
  operation: new PackedField("operation", 4, 3),
  stream: new PackedField("stream", 8, 2),
} as const;

export enum Message {
  Interrupt = 1,
  /** From GFX11 on. */
  DeallocateVgprs = 3,
  GetRealTime = 131,
}

/** Values of `Role.DppControl`. Below `RowShiftLeft` it is four lane numbers of two bits; the row controls add a count. */
export enum DppControl {
  RowShiftLeft = 0x100,
  RowShiftRight = 0x110,
  RowRotateRight = 0x120,
  WaveShiftLeft = 0x130,
  WaveRotateLeft = 0x134,
  WaveShiftRight = 0x138,
  WaveRotateRight = 0x13c,
  RowMirror = 0x140,
  RowHalfMirror = 0x141,
  RowBroadcast15 = 0x142,
  RowBroadcast31 = 0x143,
  /** CDNA calls it `row_newbcast`. */
  RowShare = 0x150,
  RowXorMask = 0x160,
}

/** Values of `Role.DstSel`, `Src0Sel` and `Src1Sel`. */
export enum SdwaSelect {
  Byte0,
  Byte1,
  Byte2,
  Byte3,
  Word0,
  Word1,
  Dword,
}

/** Values of `Role.DstUnused`. */
export enum SdwaUnused {
  Pad,
  SignExtend,
  Preserve,
}
