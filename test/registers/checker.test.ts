import { expect, test } from "vitest";
import { opcode } from "../../src/isa/opcodes.ts";
import { SPILL_CLASS } from "../../src/isa/register-classes.ts";
import { File, isVirtual, type Reg, sgpr, vgpr } from "../../src/isa/registers.ts";
import { Builder } from "../../src/mir/builder.ts";
import type { MachineFunction } from "../../src/mir/function.ts";
import { MachineModule } from "../../src/mir/module.ts";
import { type Inst, NO_BLOCK, NO_INST } from "../../src/mir/operands.ts";
import { MirFile } from "../../src/mir/text/reader.ts";
import { AllocationChecker } from "../../src/passes/allocate/checker.ts";
import { Source } from "../../src/support/diagnostics.ts";

// %0 is live around the loop, and %1 is written in it.
const TEXT = `---
name: f
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 7, implicit $exec
    %1:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
  bb.1:
    %1:vgpr_32 = V_XOR_B32_e32 %0, %1, implicit $exec
    %2:vgpr_32 = V_NOT_B32_e32 %1, implicit $exec
    S_CBRANCH_EXECNZ %bb.1, implicit $exec
  bb.2:
    S_ENDPGM 0, implicit %1, implicit %2
...
`;

type Edit = (b: Builder, instructions: Inst[], home: Reg) => void;

/** Gives the three registers `places`, lets `edit` add spill code, and checks the result. */
function check(places: Reg[], edit?: Edit) {
  const file = new MirFile(new Source("f.mir", TEXT));
  const options = {
    optLevel: 2,
    globalIsel: false,
    abortsSelection: true,
    dualIssue: true,
    codeObjectVersion: 5,
  } as const;
  const fn: MachineFunction = file.readFunction(0, new MachineModule(file.ir, { cpu: "gfx900" }, options));
  const checker = new AllocationChecker(fn);
  const instructions: Inst[] = [];
  for (let block = fn.entry; block !== NO_BLOCK; block = fn.nextBlock(block)) {
    for (let inst = fn.first(block); inst !== NO_INST; inst = fn.next(inst)) {
      instructions.push(inst);
      for (let index = 0; index < fn.operandCount(inst); index++) {
        if (fn.isReg(inst, index) && isVirtual(fn.reg(inst, index)))
          fn.setReg(inst, index, places[fn.reg(inst, index) - 1]);
      }
    }
  }
  const home = fn.newRegOfClass(SPILL_CLASS);
  edit?.(new Builder(fn), instructions, home);
  checker.check({ numbers: new Map([[home, 0]]), files: new Map([[home, File.Vector]]) });
}

const APART = [vgpr(0), vgpr(1), vgpr(2)];
const SHARED = [vgpr(0), vgpr(1), vgpr(0)];

const spilling: Edit = (b, instructions, home) => {
  b.after(instructions[0]).copy(home, vgpr(0));
  b.before(instructions[2]).copy(vgpr(0), home);
};

const remaking =
  (constant: number): Edit =>
  (b, instructions) => {
    b.before(instructions[2]).begin(opcode("V_MOV_B32_e32")).def(vgpr(0)).imm(constant).end();
  };

test.each<[string, Reg[], Edit?]>([
  ["a register for each value", APART],
  ["a shared register, with a reload", SHARED, spilling],
  ["a shared register, with the constant made again", SHARED, remaking(7)],
])("it accepts %s", (_, places, edit) => {
  expect(() => check(places, edit)).not.toThrow();
});

test.each<[string, RegExp, Reg[], Edit?]>([
  ["a value overwritten before the next round of a loop", /overwrites a live value|two values/, SHARED],
  ["a register of the wrong file", /outside its class/, [sgpr(0), vgpr(1), vgpr(2)]],
  ["the wrong constant", /misses the value/, SHARED, remaking(8)],
  ["a reload with no store", /misses the value/, SHARED, (b, at, home) => b.before(at[2]).copy(vgpr(0), home)],
  [
    "a reload of a value that has changed since its store",
    /misses the value/,
    APART,
    (b, at, home) => {
      b.after(at[1]).copy(home, vgpr(1));
      b.before(at[2]).copy(vgpr(1), home);
    },
  ],
])("it refuses %s", (_, message, places, edit) => {
  expect(() => check(places, edit)).toThrow(message);
});
