/** Instructions seen as halves of a dual-issue pair, before they have registers or their short encoding. */
import type { LaneTable } from "../analysis/lane-table.ts";
import { isInlineConstant } from "../isa/constants.ts";
import { Immediates, Role, ValueType } from "../isa/instruction-info.ts";
import { Op, type Opcode, opcode } from "../isa/opcodes.ts";
import { File, isVirtual, subOffset } from "../isa/registers.ts";
import { canBeDualX, canBeDualY, commuted, Encoding, inEncoding } from "../isa/relations.ts";
import { describe } from "../isa/table.ts";
import type { Target } from "../isa/target.ts";
import { type Inst, Kind, RegFlag } from "../mir/operands.ts";

const V_FMA_F32 = opcode("V_FMA_F32_e64");

export const NO_LANE = 0;

enum Half {
  Unknown = 0,
  None = 1,
  Y = 2,
  X = 4,
  Commutes = 8,
  HasLiteral = 16,
  /** Counts the scalar registers and literals that it reads. */
  Scalar = 32,
}

enum Field {
  Half,
  Result,
  /** The VGPRs that it reads through the first and the second port. */
  First,
  Second,
  Literal,
  Size,
}

/** By opcode. Every processor with dual issue has the same components. */
const halvesByOpcode: Half[] = [];

function opcodeHalf(op: Opcode, target: Target): Half {
  while (halvesByOpcode.length <= op) halvesByOpcode.push(Half.Unknown);
  if (halvesByOpcode[op] === Half.Unknown) {
    const short = inEncoding(op, Encoding.Short, target) ?? op;
    const isX = op === Op.COPY || op === V_FMA_F32 || canBeDualX(short);
    const commutes = commuted(op, target) === undefined ? 0 : Half.Commutes;
    halvesByOpcode[op] = isX ? Half.X | commutes : canBeDualY(short) ? Half.Y | commutes : Half.None;
  }
  return halvesByOpcode[op];
}

export class Halves {
  private readonly records: Int32Array;

  constructor(private readonly table: LaneTable) {
    this.records = table.fn.scratch.ints(table.slotCount * Field.Size);
  }

  isHalf(slot: number): boolean {
    const at = slot * Field.Size;
    if (this.records[at] === Half.Unknown) this.records[at] = this.read(this.table.inst(slot), at);
    return this.records[at] !== Half.None;
  }

  /** The lanes of a half: 0 is its result, and 1 and 2 are its sources, or `NO_LANE`. */
  lane(slot: number, index: number): number {
    return this.records[slot * Field.Size + Field.Result + index];
  }

  /** Whether two independent halves make a pair, given the right registers. */
  match(x: number, y: number): boolean {
    const { records } = this;
    const first = records[x * Field.Size];
    const second = records[y * Field.Size];
    let scalars = (first >> 5) + (second >> 5);
    if (first & second & Half.HasLiteral) {
      if (records[x * Field.Size + Field.Literal] !== records[y * Field.Size + Field.Literal]) return false;
      scalars--;
    }
    return ((first | second) & Half.X) !== 0 && scalars <= 2 && this.avoidsClashes(x, y, undefined);
  }

  /**
   * The results must differ in parity, and the sources of each port in their banks. `units` has, by lane, its
   * register plus one, where that is known. Without it, only lanes of one tuple can be seen to clash.
   */
  avoidsClashes(x: number, y: number, units: Int32Array | undefined): boolean {
    if (this.clash(this.lane(x, 0), this.lane(y, 0), 1, units)) return false;
    const a = this.lane(x, 1);
    const b = this.lane(x, 2);
    const c = this.lane(y, 1);
    const d = this.lane(y, 2);
    if (!this.clash(a, c, 3, units) && !this.clash(b, d, 3, units)) return true;
    const commutes = ((this.records[x * Field.Size] | this.records[y * Field.Size]) & Half.Commutes) !== 0;
    return commutes && !this.clash(a, d, 3, units) && !this.clash(b, c, 3, units);
  }

  private clash(a: number, b: number, bankMask: number, units: Int32Array | undefined): boolean {
    if (a === NO_LANE || b === NO_LANE) return false;
    if (units) return units[a] !== 0 && units[b] !== 0 && ((units[a] - units[b]) & bankMask) === 0;
    return ((a - b) & bankMask) === 0 && this.table.regOf(a) === this.table.regOf(b);
  }

  private read(inst: Inst, at: number): Half {
    const { table, records } = this;
    const { fn } = table;
    const op = fn.opcode(inst);
    let half = opcodeHalf(op, fn.target);
    const slot = at / Field.Size;
    if (half === Half.None || table.defs.starts[slot + 1] - table.defs.starts[slot] !== 1) return Half.None;
    const result = this.vgprLane(inst, 0);
    if (result === NO_LANE) return Half.None;
    const { operands } = describe(op);
    let first = NO_LANE;
    let second = NO_LANE;
    let addend = NO_LANE;
    for (let index = 1; index < operands.length; index++) {
      const { role, immediates } = operands[index];
      const kind = fn.kind(inst, index);
      const value = fn.imm(inst, index);
      if (kind === Kind.Register) {
        const lane = this.vgprLane(inst, index);
        if (lane === NO_LANE) half += Half.Scalar;
        else if (role === Role.Src2) addend = lane;
        else if (role === Role.Src1) second = lane;
        else first = lane;
      } else if (
        kind !== Kind.Immediate ||
        (immediates === Immediates.Field && role !== Role.Constant && value !== 0)
      ) {
        return Half.None;
      } else if (!isInlineConstant(ValueType.F32, value, 0, fn.target)) {
        half = (half | Half.HasLiteral) + Half.Scalar;
        records[at + Field.Literal] = value;
        if (role === Role.Src2) addend = result;
      }
    }
    const takesLiteralFactor = op === V_FMA_F32 && addend !== result && addend !== NO_LANE && half & Half.HasLiteral;
    if (op === V_FMA_F32 && addend !== result && !takesLiteralFactor) return Half.None;
    // The second port takes only a VGPR.
    if (second === NO_LANE && operands.length > 2 && !takesLiteralFactor) {
      if (first === NO_LANE || !(half & Half.Commutes)) return Half.None;
      second = first;
      first = NO_LANE;
    }
    records[at + Field.Result] = result;
    records[at + Field.First] = takesLiteralFactor ? first || second : first;
    records[at + Field.Second] = takesLiteralFactor ? NO_LANE : second;
    return first === NO_LANE || second === NO_LANE ? half & ~Half.Commutes : half;
  }

  private vgprLane(inst: Inst, index: number): number {
    const { table } = this;
    const { fn } = table;
    const reg = fn.reg(inst, index);
    if (!isVirtual(reg) || (index > 0 && fn.regFlags(inst, index) & RegFlag.Undef)) return NO_LANE;
    const lane = table.firstLane(reg) + subOffset(fn.subReg(inst, index));
    return table.fileOf(lane) === File.Vector ? lane : NO_LANE;
  }
}
