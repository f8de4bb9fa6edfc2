import fc from "fast-check";
import { expect, test } from "vitest";
import { areOperandsLegal } from "../../src/isa/operand-rules.ts";
import { describe } from "../../src/isa/table.ts";
import { InputError } from "../../src/support/diagnostics.ts";
import { Machine, seededRandom, wordText } from "./helpers.ts";

const PROCESSORS = ["gfx600", "gfx803", "gfx908", "gfx942", "gfx1010", "gfx1100", "gfx1200"];

/** The opcodes that the catalog lists, each with a seed for its operands. */
function instructions(machine: Machine) {
  const forms = machine.forms(/^[SV]_/);
  return fc
    .tuple(fc.noBias(fc.nat(forms.length - 1)), fc.noBias(fc.integer()))
    .map(([index, seed]) => machine.randomInstruction(forms[index], seededRandom(seed)))
    .filter((inst) => inst !== undefined);
}

test.each(PROCESSORS)("%s: instructions survive text and bytes", (cpu) => {
  const machine = new Machine(cpu);
  const property = fc.property(instructions(machine), (inst) => {
    const text = machine.print(inst);
    const decoded = machine.decode(machine.encode(machine.parse(text)));
    expect(decoded && machine.print(decoded)).toBe(text);
  });
  fc.assert(property, { numRuns: 1500 });
});

test.each(PROCESSORS)("%s: whatever random bytes decode to can be printed and encoded", (cpu) => {
  const machine = new Machine(cpu);
  const random = seededRandom(cpu.length);
  let decodedCount = 0;
  for (let round = 0; round < 5000; round++) {
    // Sparse words pass more of the checks on unused bits.
    const words = Array.from({ length: 1 + (round % 5) }, (_, index) => random() & (index === 0 ? -1 : random()));
    const inst = machine.decode(wordText(words));
    if (!inst) continue;
    decodedCount++;
    const text = machine.print(inst);
    expect(text).not.toMatch(/undefined|NaN/);
    if (!areOperandsLegal(inst, describe(inst.opcode), machine.target)) continue;
    const again = machine.decode(machine.encode(inst));
    expect(again && machine.print(again)).toBe(text);
  }
  expect(decodedCount).toBeGreaterThan(500);
});

test("damaged text is parsed or refused, with a position on its line", () => {
  const machine = new Machine("gfx1100");
  const damage = fc.constantFrom(..."-|[]():,. v9x", "", "neg(", "v[", "::");
  const property = fc.property(instructions(machine), fc.nat(), damage, (inst, place, insertion) => {
    const whole = machine.print(inst);
    const at = place % whole.length;
    const text = whole.slice(0, at) + insertion + whole.slice(at + 1);
    try {
      machine.encode(machine.parse(text));
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
      expect((error as InputError).position).toBeLessThanOrEqual(text.length);
    }
  });
  fc.assert(property, { numRuns: 2000 });
});
