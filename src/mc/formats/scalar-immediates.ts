/** How the immediates of SOPP and SOPK instructions are written. Each takes a plain number too. */
import { Format } from "../../isa/instruction-info.ts";
import { type BySet, pick } from "../../isa/instruction-sets.ts";
import {
  allMax,
  DELAY_ALU,
  DEPCTR,
  HWREG,
  type PackedField,
  packHwreg,
  SENDMSG,
  waitcntFields,
} from "../../isa/packed-fields.ts";
import type { Target } from "../../isa/target.ts";
import { Char } from "../cursor.ts";
import { McKind } from "../instruction.ts";
import type { OperandReader } from "../operand-reader.ts";
import { hex, integer, type PieceMaker } from "../pieces.ts";

const [MIN, MAX] = [-0x8000, 0xffff];

const hexadecimal = integer(MIN, MAX, (value) => hex(value & MAX));
const decimal = integer(MIN, MAX, (value) => `${value & MAX}`);
const small = integer(MIN, MAX, (value) => (value >= -16 && value <= 64 ? `${value}` : hex(value & MAX)));

export const branchTarget: PieceMaker = (index) => ({
  print: (inst, expressionText) =>
    inst.kinds[index] === McKind.Expression ? expressionText(inst.values[index]) : `${inst.values[index] & MAX}`,
  parse: (reader) => reader.fieldOrExpression(index, MIN, MAX),
});

/** An immediate with a notation of its own. */
interface Notation {
  /** Undefined where only a number gives all the bits. */
  spell(value: number): string | undefined;
  /** Whether the notation starts at the cursor. */
  starts(reader: OperandReader): boolean;
  /** -1 once it has rejected the text. */
  read(reader: OperandReader): number;
}

function notated(make: (target: Target) => Notation, plain: PieceMaker): PieceMaker {
  return (index, form) => {
    const { spell, starts, read } = make(form.target);
    const number = plain(index, form);
    return {
      print: (inst, expressionText) => spell(inst.values[index] & MAX) ?? number.print(inst, expressionText),
      parse(reader) {
        if (!starts(reader)) return number.parse(reader);
        const value = read(reader);
        return value >= 0 && reader.store(index, value);
      },
    };
  };
}

function startsCall(reader: OperandReader): boolean {
  const { cursor } = reader;
  const start = cursor.start();
  cursor.skipWord();
  const isCall = cursor.position > start && cursor.eat(Char.OpenParen);
  cursor.position = start;
  return isCall;
}

/** Reads `name(value) name(value)`, with or without `&`, `,` or `|` between. `name_sat` takes too large a count. */
function readCalls(
  reader: OperandReader,
  fields: readonly PackedField[],
  initial: number,
  readValue: (field: PackedField, max: number) => boolean,
): number {
  const { cursor } = reader;
  let value = initial;
  do {
    const start = cursor.start();
    const exact = fields.find(({ name }) => cursor.eatWord(name));
    const field = exact ?? fields.find(({ name }) => cursor.eatWord(`${name}_sat`));
    if (!field) reader.reject(`expected one of ${fields.map(({ name }) => name).join(", ")}`, start);
    if (!field || !reader.expect(Char.OpenParen)) return -1;
    if (!readValue(field, exact ? field.max : Infinity) || !reader.expect(Char.CloseParen)) return -1;
    value = field.set(value, reader.result);
  } while (cursor.eat(Char.Ampersand) || cursor.eat(Char.Comma) || cursor.eat(Char.Bar) || !cursor.atEndOfStatement());
  return value;
}

/** Counters at their maximum are left out, unless all are. */
function counters(fields: readonly PackedField[], needsEveryBit: boolean): Notation {
  const idle = allMax(fields);
  return {
    spell(value) {
      if (needsEveryBit && value & ~idle) return undefined;
      let text = "";
      for (const field of fields) {
        if (field.get(value) !== field.max || (value & idle) === idle)
          text += `${text && " "}${field.name}(${field.get(value)})`;
      }
      return text;
    },
    starts: startsCall,
    read: (reader) => readCalls(reader, fields, idle, (_field, max) => reader.integer(0, max)),
  };
}

const waitcnt = notated((target) => counters(waitcntFields(target), false), decimal);

const depctr = notated(
  (target) => counters(Object.values(DEPCTR).slice(target.instructionSet === "gfx10" ? 1 : 0), true),
  hexadecimal,
);

const numbered = (stem: string, count: number): string[] => Array.from({ length: count }, (_, i) => `${stem}_${i + 1}`);

const delayAlu = notated(() => {
  const fields = Object.values(DELAY_ALU);
  const delays = [
    "NO_DEP",
    ...numbered("VALU_DEP", 4),
    ...numbered("TRANS32_DEP", 3),
    "FMA_ACCUM_CYCLE_1",
    ...numbered("SALU_CYCLE", 3),
  ];
  const skips = ["SAME", "NEXT", ...numbered("SKIP", 4)];
  const namesOf = (field: PackedField): string[] => (field === DELAY_ALU.skip ? skips : delays);
  return {
    spell(value) {
      if (value === 0 || value & ~allMax(fields)) return undefined;
      let text = "";
      for (const field of fields) {
        const name = namesOf(field)[field.get(value)];
        if (name === undefined) return undefined;
        if (field.get(value) > 0) text += `${text && " | "}${field.name}(${name})`;
      }
      return text;
    },
    starts: startsCall,
    read: (reader) => readCalls(reader, fields, 0, (field) => reader.choice(namesOf(field))),
  };
}, decimal);

/** Names by number. A set that gives `null` withdraws the name. */
type Names = readonly (readonly [number: number, names: BySet<string | null>])[];

function namesOn(target: Target, prefix: string, table: Names): (string | undefined)[] {
  const names: (string | undefined)[] = [];
  for (const [number, choices] of table) {
    const name = pick(choices, target.instructionSet);
    if (name) names[number] = prefix + name;
  }
  return names;
}

const _ = null;

const HARDWARE_REGISTERS: Names = [
  [1, { gfx6: "MODE" }],
  [2, { gfx6: "STATUS" }],
  [3, { gfx6: "TRAPSTS", gfx12: _ }],
  [4, { gfx6: "HW_ID", gfx10: _, gfx12: "STATE_PRIV" }],
  [5, { gfx6: "GPR_ALLOC" }],
  [6, { gfx6: "LDS_ALLOC" }],
  [7, { gfx6: "IB_STS" }],
  [10, { gfx12: "PERF_SNAPSHOT_DATA" }],
  [11, { gfx12: "PERF_SNAPSHOT_PC_LO" }],
  [12, { gfx12: "PERF_SNAPSHOT_PC_HI" }],
  [15, { gfx9: "SH_MEM_BASES", gfx12: "PERF_SNAPSHOT_DATA1" }],
  [16, { gfx9: "TBA_LO", gfx11: _, gfx12: "PERF_SNAPSHOT_DATA2" }],
  [17, { gfx9: "TBA_HI", gfx11: _, gfx12: "EXCP_FLAG_PRIV" }],
  [18, { gfx9: "TMA_LO", gfx11: "PERF_SNAPSHOT_PC_LO", gfx12: "EXCP_FLAG_USER" }],
  [19, { gfx9: "TMA_HI", gfx11: "PERF_SNAPSHOT_PC_HI", gfx12: "TRAP_CTRL" }],
  [20, { gfx940: "XCC_ID", gfx10: "FLAT_SCR_LO", gfx12: "SCRATCH_BASE_LO" }],
  [21, { gfx940: "SQ_PERF_SNAPSHOT_DATA", gfx10: "FLAT_SCR_HI", gfx12: "SCRATCH_BASE_HI" }],
  [22, { gfx940: "SQ_PERF_SNAPSHOT_DATA1", gfx10: "XNACK_MASK", gfx103: _ }],
  [23, { gfx940: "SQ_PERF_SNAPSHOT_PC_LO", gfx10: "HW_ID1" }],
  [24, { gfx940: "SQ_PERF_SNAPSHOT_PC_HI", gfx10: "HW_ID2" }],
  [25, { gfx10: "POPS_PACKER", gfx11: _ }],
  [27, { gfx11: "PERF_SNAPSHOT_DATA", gfx12: _ }],
  [29, { gfx103: "SHADER_CYCLES", gfx12: "SHADER_CYCLES_LO" }],
  [30, { gfx12: "SHADER_CYCLES_HI" }],
  [31, { gfx12: "DVGPR_ALLOC_LO" }],
  [32, { gfx12: "DVGPR_ALLOC_HI" }],
];

/** Reads one of `names` or a number into `reader.result`. */
function nameOrNumber(reader: OperandReader, names: readonly (string | undefined)[], max: number): boolean {
  const start = reader.cursor.start();
  const word = reader.cursor.word();
  reader.result = names.indexOf(word);
  if (reader.result >= 0) return true;
  if (/^(HW_REG|MSG|GS_OP|SYSMSG_OP)_/.test(word))
    return reader.reject(`${word} is not supported here on this GPU`, start);
  reader.cursor.position = start;
  return reader.integer(0, max);
}

const hwreg = notated((target) => {
  const names = namesOn(target, "HW_REG_", HARDWARE_REGISTERS);
  return {
    spell(value) {
      const id = HWREG.id.get(value);
      const part = value === packHwreg(id) ? "" : `, ${HWREG.offset.get(value)}, ${HWREG.widthMinusOne.get(value) + 1}`;
      return `hwreg(${names[id] ?? id}${part})`;
    },
    starts: ({ cursor }) => cursor.eatWordBefore("hwreg", Char.OpenParen),
    read(reader) {
      if (!nameOrNumber(reader, names, HWREG.id.max)) return -1;
      const id = reader.result;
      if (reader.cursor.eat(Char.CloseParen)) return packHwreg(id);
      if (!reader.expect(Char.Comma) || !reader.integer(0, 31)) return -1;
      const offset = reader.result;
      const isWhole = reader.expect(Char.Comma) && reader.integer(1, 32) && reader.expect(Char.CloseParen);
      return isWhole ? packHwreg(id, offset, reader.result) : -1;
    },
  };
}, decimal);

const MESSAGES: Names = [
  [1, { gfx6: "INTERRUPT" }],
  [2, { gfx6: "GS", gfx11: "HS_TESSFACTOR" }],
  [3, { gfx6: "GS_DONE", gfx11: "DEALLOC_VGPRS" }],
  [4, { gfx8: "SAVEWAVE", gfx11: _ }],
  [5, { gfx9: "STALL_WAVE_GEN", gfx12: _ }],
  [6, { gfx9: "HALT_WAVES", gfx12: _ }],
  [7, { gfx9: "ORDERED_PS_DONE", gfx11: _ }],
  [8, { gfx9: "EARLY_PRIM_DEALLOC", gfx11: _ }],
  [9, { gfx9: "GS_ALLOC_REQ" }],
  [10, { gfx9: "GET_DOORBELL", gfx11: _ }],
  [11, { gfx10: "GET_DDID", gfx11: _ }],
  [15, { gfx6: "SYSMSG", gfx11: _ }],
  [128, { gfx11: "RTN_GET_DOORBELL" }],
  [129, { gfx11: "RTN_GET_DDID" }],
  [130, { gfx11: "RTN_GET_TMA" }],
  [131, { gfx11: "RTN_GET_REALTIME" }],
  [132, { gfx11: "RTN_SAVE_WAVE" }],
  [133, { gfx11: "RTN_GET_TBA" }],
  [134, { gfx11: "RTN_GET_TBA_TO_PC" }],
  [135, { gfx12: "RTN_GET_SE_AID_ID" }],
];

const SYSTEM_OPERATIONS: Names = [
  [1, { gfx6: "ECC_ERR_INTERRUPT" }],
  [2, { gfx6: "REG_RD" }],
  [3, { gfx6: "HOST_TRAP_ACK", gfx9: _ }],
  [4, { gfx6: "TTRACE_PC" }],
];

const sendmsg = notated((target) => {
  const names = namesOn(target, "MSG_", MESSAGES);
  const geometry = ["GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"];
  const operations: Record<string, readonly (string | undefined)[] | undefined> = {
    MSG_GS: [undefined, ...geometry],
    MSG_GS_DONE: ["GS_OP_NOP", ...geometry],
    MSG_SYSMSG: namesOn(target, "SYSMSG_OP_", SYSTEM_OPERATIONS),
  };
  const hasOperations = names.includes("MSG_GS");
  const maxId = hasOperations ? SENDMSG.id.max : 0xff;
  const pack = (id: number, operation: number, stream: number): number =>
    id | SENDMSG.stream.set(SENDMSG.operation.set(0, operation), stream);
  return {
    spell(value) {
      const id = value & maxId;
      const [operation, stream] = hasOperations ? [SENDMSG.operation.get(value), SENDMSG.stream.get(value)] : [0, 0];
      if (value !== pack(id, operation, stream)) return undefined;
      const choices = operations[names[id] ?? ""];
      const chosen = choices?.[operation];
      if (names[id] && !choices && value === id) return `sendmsg(${names[id]})`;
      if (chosen && geometry.includes(chosen)) return `sendmsg(${names[id]}, ${chosen}, ${stream})`;
      return chosen && stream === 0 ? `sendmsg(${names[id]}, ${chosen})` : `sendmsg(${id}, ${operation}, ${stream})`;
    },
    starts: ({ cursor }) => cursor.eatWordBefore("sendmsg", Char.OpenParen),
    read(reader) {
      if (!nameOrNumber(reader, names, maxId)) return -1;
      const id = reader.result;
      const next = (choices: readonly (string | undefined)[], max: number): number => {
        if (!reader.cursor.eat(Char.Comma)) return 0;
        return nameOrNumber(reader, choices, hasOperations ? max : 0) ? reader.result : -1;
      };
      const operation = next(operations[names[id] ?? ""] ?? [], SENDMSG.operation.max);
      const stream = operation < 0 ? -1 : next([], SENDMSG.stream.max);
      return stream >= 0 && reader.expect(Char.CloseParen) ? pack(id, operation, stream) : -1;
    },
  };
}, decimal);

const INDEXED_OPERANDS = ["SRC0", "SRC1", "SRC2", "DST"];

const indexMode = notated(
  () => ({
    spell: (value) => `gpr_idx(${INDEXED_OPERANDS.filter((_name, bit) => value & (1 << bit))})`,
    starts: ({ cursor }) => cursor.eatWordBefore("gpr_idx", Char.OpenParen),
    read(reader) {
      let value = 0;
      while (!reader.cursor.eat(Char.CloseParen)) {
        if ((value !== 0 && !reader.expect(Char.Comma)) || !reader.choice(INDEXED_OPERANDS)) return -1;
        value |= 1 << reader.result;
      }
      return value;
    },
  }),
  integer(0, 15, hex),
);

const omittedZero: PieceMaker = (index, form) => {
  const number = decimal(index, form);
  return {
    print: (inst, expressionText) => (inst.values[index] === 0 ? "" : number.print(inst, expressionText)),
    parse: (reader) => reader.cursor.atEndOfStatement() || number.parse(reader),
  };
};

const SYNTAXES: readonly (readonly [stems: RegExp, syntax: PieceMaker])[] = [
  [/^S_WAITCNT$/, waitcnt],
  [/^S_WAITCNT_DEPCTR/, depctr],
  [/^S_DELAY_ALU/, delayAlu],
  [/^S_[GS]ETREG/, hwreg],
  [/^S_SENDMSG/, sendmsg],
  [/^S_SET_GPR_IDX/, indexMode],
  [/^S_ENDPGM/, omittedZero],
  [/^S_(WAIT_|CLAUSE|ROUND_MODE|INST_PREFETCH|SINGLEUSE|TTRACEDATA)/, hexadecimal],
];

export function immediateSyntax(stem: string, format: Format): PieceMaker {
  return SYNTAXES.find(([stems]) => stems.test(stem))?.[1] ?? (format === Format.Sopk ? hexadecimal : small);
}
