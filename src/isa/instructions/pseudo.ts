/** The compiler's own instructions, which a later pass expands or which print as something else. */
import { Format, Immediates, type OperandInfo, Role, Trait, ValueType } from "../instruction-info.ts";
import { NO_CLASS, scalarClass, sourceClass, vectorClass } from "../register-classes.ts";
import { EXEC, MODE, SCC } from "../registers.ts";
import { type Family, field, operand, type Row, source } from "./family.ts";

const RETURN = Trait.Terminator | Trait.Barrier | Trait.Return | Trait.Variadic;
const ORDERING = Trait.SideEffects | Trait.Convergent | Trait.Meta;

const number = (): OperandInfo => field(Role.Other);
const scalarResult = (dwords: number): OperandInfo => operand(Role.Sdst, scalarClass(dwords));
const laneMask = (role: Role): OperandInfo => operand(role, scalarClass(2), { isLaneMask: true });
const scalarSource = (role: Role, dwords: number): OperandInfo =>
  source(role, scalarClass(dwords), dwords === 1 ? ValueType.I32 : ValueType.I64, Immediates.Literal);

export const pseudo: Family = {
  prefixes: [""],
  formats: [Format.Pseudo],
  declare(declare) {
    const row = (name: string, traits: Trait, more: () => Partial<Row> = () => ({})): void =>
      declare(name, () => ({ "": () => ({ format: Format.Pseudo, traits, results: [], inputs: [], ...more() }) }));

    row("SI_RETURN", RETURN);
    // A shader part that runs on into code that the driver appends.
    row("SI_RETURN_TO_EPILOG", RETURN | Trait.Meta);
    row("S_SETPC_B64_return", RETURN | Trait.Salu, () => ({ inputs: [operand(Role.Src0, scalarClass(2))] }));

    // The return address, the callee's address, and the callee's name or 0.
    row("SI_CALL", Trait.Call | Trait.Salu | Trait.Convergent | Trait.SideEffects | Trait.Variadic, () => ({
      results: [scalarResult(2)],
      inputs: [operand(Role.Src0, scalarClass(2)), number()],
    }));

    // The callee's address, its name or 0, and how far the stack pointer moves.
    row("SI_TCRETURN", RETURN | Trait.Call | Trait.Salu | Trait.Convergent, () => ({
      inputs: [operand(Role.Src0, scalarClass(2)), number(), number()],
    }));

    // Ordering, then scope.
    row("ATOMIC_FENCE", Trait.SideEffects, () => ({ inputs: [number(), number()] }));
    row("WAVE_BARRIER", ORDERING);
    row("SCHED_BARRIER", ORDERING, () => ({ inputs: [number()] }));

    // Markers that LLVM's MIR may hold.
    for (const name of ["CFI_INSTRUCTION", "EH_LABEL", "GC_LABEL", "DBG_LABEL", "LIFETIME_START", "LIFETIME_END"]) {
      row(name, Trait.Meta | Trait.SideEffects | Trait.Variadic);
    }
    row("SI_MASKED_UNREACHABLE", Trait.Meta | Trait.SideEffects);

    // The low and the high word of the distance from the program counter.
    row("SI_PC_ADD_REL_OFFSET", Trait.Salu, () => ({
      results: [scalarResult(2)],
      inputs: [number(), number()],
      implicitDefs: [SCC],
    }));
    row("S_MOV_B64_IMM_PSEUDO", Trait.Salu, () => ({ results: [scalarResult(2)], inputs: [number()] }));
    row("V_MOV_B64_PSEUDO", Trait.Valu, () => ({
      results: [operand(Role.Vdst, vectorClass(2))],
      inputs: [source(Role.Src0, sourceClass(2), ValueType.I64, Immediates.Literal)],
      implicitUses: [EXEC],
    }));

    // `v_cvt_f16_f32` in a rounding mode that is set late.
    for (const direction of ["TONEAREST", "UPWARD", "DOWNWARD", "TOWARDZERO"]) {
      row(`FPTRUNC_${direction}_PSEUDO`, Trait.Valu, () => ({
        results: [operand(Role.Vdst, vectorClass(1))],
        inputs: [operand(Role.Src0, vectorClass(1))],
        implicitUses: [MODE, EXEC],
      }));
    }

    const JUMP = Trait.Terminator | Trait.Branch;
    row("SI_NON_UNIFORM_BRCOND_PSEUDO", JUMP, () => ({ inputs: [laneMask(Role.Src0), field(Role.Target)] }));
    row("SI_LANE_EDGE", JUMP | Trait.Meta, () => ({ inputs: [field(Role.Target)] }));
    row("SI_WATERFALL_LOOP", JUMP, () => ({ inputs: [field(Role.Target)], implicitUses: [EXEC] }));

    // What `passes/modes/opcodes.ts` describes.
    for (const name of ["WQM", "STRICT_WQM", "STRICT_WWM"]) {
      row(name, Trait.Convergent, () => ({
        results: [operand(Role.Vdst, NO_CLASS)],
        inputs: [operand(Role.Src0, NO_CLASS)],
        implicitUses: [EXEC],
      }));
    }
    row("V_SET_INACTIVE_B32", Trait.Valu | Trait.Convergent, () => ({
      results: [operand(Role.Vdst, vectorClass(1))],
      inputs: [Role.Src0, Role.Src1].map((role) => source(role, vectorClass(1), ValueType.I32, Immediates.Inline)),
      implicitUses: [EXEC],
    }));
    for (const name of ["SI_KILL", "SI_DEMOTE"]) {
      row(name, Trait.SideEffects, () => ({
        inputs: [laneMask(Role.Src0)],
        implicitDefs: [EXEC, SCC],
        implicitUses: [EXEC],
      }));
    }
    row("SI_LIVE_MASK", Trait.SideEffects, () => ({ results: [laneMask(Role.Sdst)] }));
    row("SI_PS_LIVE", Trait.Convergent, () => ({ results: [laneMask(Role.Sdst)] }));
    row("SI_EARLY_TERMINATE_SCC0", Trait.SideEffects, () => ({ implicitDefs: [EXEC], implicitUses: [EXEC, SCC] }));
    row("SI_INIT_EXEC", Trait.SideEffects, () => ({ inputs: [number()] }));
    row("SI_INIT_EXEC_FROM_INPUT", Trait.SideEffects, () => ({
      inputs: [operand(Role.Src0, scalarClass(1)), number()],
    }));
    // `s_endpgm` in the middle of a block.
    row("SI_END_WAVE", Trait.SideEffects | Trait.Salu, () => ({ inputs: [number()] }));

    // Writes to EXEC that count as terminators, so that nothing is placed after them.
    for (const dwords of [1, 2]) {
      const terminator = (name: string, sources: Role[], more: Partial<Row>): void =>
        row(`${name}_B${32 * dwords}_term`, Trait.Salu | Trait.Terminator, () => ({
          results: [scalarResult(dwords)],
          inputs: sources.map((role) => scalarSource(role, dwords)),
          ...more,
        }));
      terminator("S_MOV", [Role.Src0], {});
      terminator("S_AND_SAVEEXEC", [Role.Src0], { implicitDefs: [EXEC, SCC], implicitUses: [EXEC] });
      for (const name of ["S_AND", "S_ANDN2", "S_OR", "S_XOR"]) {
        terminator(name, [Role.Src0, Role.Src1], { implicitDefs: [SCC] });
      }
    }
  },
};
