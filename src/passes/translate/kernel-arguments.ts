/** A kernel's arguments, which lie in constant memory. Each becomes an invariant load; a later pass merges those. */

import type { Value } from "../../ir/body.ts";
import { AddressSpace } from "../../ir/types.ts";
import type { Reg } from "../../isa/registers.ts";
import { Input } from "../../mir/function-info.ts";
import { Access, MemoryAccess } from "../../mir/memory.ts";
import { bitsOf, dwordCount, isFatPointer, s32, scalar, type Type } from "../../mir/types.ts";
import { alignUp } from "../../support/integers.ts";
import { castAddressSpace } from "./address-spaces.ts";
import { preloadKernelInputs, readInput } from "./inputs.ts";
import { fromParts } from "./register-parts.ts";
import type { Translation, Translator } from "./translator.ts";
import { leavesOf } from "./types.ts";

/** With no operating system in the triple, the launch's dimensions come before the arguments. */
const BARE_HEADER_BYTES = 36;
const SEGMENT_ALIGN = 16;

export function translateKernelArguments(t: Translator): void {
  const { fn, b, body } = t;
  const { info } = fn;
  const { signature } = info.ir;
  const header = fn.target.os === "none" ? BARE_HEADER_BYTES : 0;
  let size = 0;
  info.kernargOffsets = signature.parameterTypes.map((type, index) => {
    const { byRef, align: statedAlign } = signature.parameterAttributes(index);
    const align = (byRef ? statedAlign || byRef.align : type.align) || 1;
    const offset = alignUp(size, align);
    size = offset + (byRef ?? type).allocSize;
    info.kernargAlign = Math.max(info.kernargAlign, align);
    return header + offset;
  });
  info.explicitKernargSize = header + size;
  info.usesImplicitArguments = t.plan.needs.needs(Input.ImplicitArgumentPointer);
  preloadKernelInputs(fn, t.plan.needs);

  info.kernargOffsets.forEach((start, index) => {
    const argument = index as Value;
    if (signature.parameterAttributes(index).byRef) {
      const address = b.offsetPointer(readInput(t, Input.KernargPointer), start);
      t.set(
        argument,
        t.fn.type(address) === t.typeOf(argument) ? address : castAddressSpace(t, address, t.typeOf(argument)),
      );
    } else {
      const leaves = leavesOf(body.type(argument), b.position);
      t.setLeaves(
        argument,
        leaves.map(({ type, offset }) => {
          const value = loadArgument(t, t.lower(type), start + offset);
          return isFatPointer(t.lower(type)) ? fromParts(t, b.words(value), type) : value;
        }),
      );
    }
  });
}

/** What the header holds, each as three words. */
const HEADER_FIELDS = ["ngroups", "global.size", "local.size"].flatMap((name) =>
  [..."xyz"].map((axis) => `${name}.${axis}`),
);

export const headerTranslations: Readonly<Record<string, Translation>> = Object.fromEntries(
  HEADER_FIELDS.map((name, word) => [
    `r600.read.${name}`,
    (t: Translator) => {
      if (t.fn.target.os !== "none" || !t.fn.info.isKernel)
        t.fail(`llvm.r600.read.${name} needs a kernel for no operating system`);
      return loadArgument(t, s32, 4 * word);
    },
  ]),
);

/** Scalar loads take whole, aligned dwords, so a value that is not such is cut out of those that cover it. */
function loadArgument(t: Translator, type: Type, offset: number): Reg {
  const { b } = t;
  const skipped = 8 * (offset % 4);
  const isWhole = skipped === 0 && bitsOf(type) % 32 === 0;
  const loaded = isWhole ? type : scalar(32 * dwordCount(scalar(skipped + bitsOf(type))));
  const flags = Access.Load | Access.Dereferenceable | Access.Invariant;
  const access = new MemoryAccess(flags, loaded, AddressSpace.Constant, SEGMENT_ALIGN);
  access.offset = offset & ~3;
  const value = b.load(loaded, b.offsetPointer(readInput(t, Input.KernargPointer), access.offset), access);
  return isWhole ? value : b.cast(b.resize(b.lshr(value, skipped), scalar(bitsOf(type))), type);
}
