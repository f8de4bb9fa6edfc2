/**
 * What the name of a buffer intrinsic says. Its arguments are
 *
 *     [data, [comparand]], descriptor, [index], voffset, soffset, [format], policy
 *
 * Legalizing gives raw and struct calls one shape, with any result first:
 *
 *     G_AMDGPU_BUFFER_... [data, [comparand]], descriptor, index, voffset, soffset, offset, [format], policy, hasIndex
 */

import { AccessKind } from "../isa/memory/access.ts";
import { Op, type Opcode } from "../isa/opcodes.ts";
import type { MachineFunction } from "../mir/function.ts";
import type { Inst } from "../mir/operands.ts";
import { memoizedByName } from "../support/memo.ts";

export interface BufferIntrinsic {
  readonly kind: AccessKind;
  /** The generic opcode's name, before any suffix for the data's type: `G_AMDGPU_TBUFFER_LOAD_FORMAT`. */
  readonly stem: string;
  readonly hasIndex: boolean;
  /** Components are converted by a format. */
  readonly converts: boolean;
  /** The call gives that format. */
  readonly isTyped: boolean;
  /** A load that sees other waves' stores, so it is neither moved nor merged. */
  readonly isAtomicLoad: boolean;
  /** Its arguments are: descriptor, LDS address, bytes, [index], voffset, soffset, offset, policy. */
  readonly loadsIntoLds: boolean;
  /** The place of the descriptor among the arguments. */
  readonly descriptor: number;
}

const NAME = /^llvm\.amdgcn\.(raw|struct)\.(?:ptr\.)?(atomic\.)?(t?buffer\.(load|store|atomic).*)$/;

function describeIntrinsic(name: string): BufferIntrinsic | undefined {
  const [, addressing, isAtomicLoad, operation, verb] = NAME.exec(name) ?? [];
  if (!operation) return undefined;
  const isTyped = operation[0] === "t";
  const stem = operation.replace("v2bf16", "bf16").replaceAll(".", "_").toUpperCase();
  return {
    kind: verb === "load" ? AccessKind.Load : verb === "store" ? AccessKind.Store : AccessKind.Atomic,
    stem: `G_AMDGPU_${stem}${isTyped ? "_FORMAT" : ""}`,
    hasIndex: addressing === "struct",
    converts: isTyped || operation.endsWith(".format"),
    isTyped,
    isAtomicLoad: isAtomicLoad !== undefined,
    loadsIntoLds: operation.endsWith(".lds"),
    descriptor: verb === "load" ? 0 : operation.endsWith("cmpswap") ? 2 : 1,
  };
}

/** Undefined for any other intrinsic, and for the scalar buffer load. */
export const bufferIntrinsic: (name: string) => BufferIntrinsic | undefined = memoizedByName(describeIntrinsic);

export const isScalarBufferOpcode = (opcode: Opcode): boolean =>
  opcode >= Op.G_AMDGPU_S_BUFFER_LOAD && opcode <= Op.G_AMDGPU_S_BUFFER_LOAD_SSHORT;

/** The operands of a generic buffer instruction, counted from its descriptor. */
export enum BufferOperand {
  Descriptor,
  Index,
  VectorOffset,
  ScalarOffset,
  Offset,
  Format,
}

/** The index of a generic buffer instruction's descriptor. */
export function descriptorOperand(fn: MachineFunction, inst: Inst): number {
  const opcode = fn.opcode(inst);
  if (opcode < Op.G_AMDGPU_BUFFER_ATOMIC_SWAP) return Math.max(1, fn.defCount(inst));
  return opcode === Op.G_AMDGPU_BUFFER_ATOMIC_CMPSWAP ? 3 : 2;
}
