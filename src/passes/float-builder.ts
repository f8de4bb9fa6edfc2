/** Float expressions in one format, for the long sequences that stand in for missing instructions. */
import { Op } from "../isa/opcodes.ts";
import type { Reg } from "../isa/registers.ts";
import type { GenericBuilder } from "../mir/generic-builder.ts";
import type { Predicate } from "../mir/operands.ts";
import { s1, s32, type Type } from "../mir/types.ts";

/** The bits of `llvm.is.fpclass`, which are the hardware's too. */
export enum FloatClass {
  NegativeInfinity = 1 << 2,
  Zero = 3 << 5,
  PositiveInfinity = 1 << 9,
}

/** Nothing built here carries fast-math flags, so no later rewrite changes how it rounds. */
export class Floats {
  constructor(
    readonly b: GenericBuilder,
    readonly type: Type,
  ) {}

  of(value: number): Reg {
    return this.b.float(this.type, value);
  }

  add(x: Reg, y: Reg): Reg {
    return this.b.binary(Op.G_FADD, x, y);
  }

  sub(x: Reg, y: Reg): Reg {
    return this.b.binary(Op.G_FSUB, x, y);
  }

  mul(x: Reg, y: Reg): Reg {
    return this.b.binary(Op.G_FMUL, x, y);
  }

  times(x: Reg, factor: number): Reg {
    return this.mul(x, this.of(factor));
  }

  /** x * y + z, rounded once. */
  fma(x: Reg, y: Reg, z: Reg): Reg {
    return this.b.ternary(Op.G_FMA, x, y, z);
  }

  /** z - x * y, rounded once. */
  residual(x: Reg, y: Reg, z: Reg): Reg {
    return this.fma(this.neg(x), y, z);
  }

  /** Newton's steps from an estimate of 1 / y. */
  refinedReciprocal(y: Reg, estimate: Reg, steps: number): Reg {
    let reciprocal = estimate;
    for (let step = 0; step < steps; step++)
      reciprocal = this.fma(this.residual(y, reciprocal, this.of(1)), reciprocal, reciprocal);
    return reciprocal;
  }

  neg(x: Reg): Reg {
    return this.b.unary(Op.G_FNEG, x);
  }

  abs(x: Reg): Reg {
    return this.b.unary(Op.G_FABS, x);
  }

  copySign(magnitude: Reg, sign: Reg): Reg {
    return this.b.binary(Op.G_FCOPYSIGN, magnitude, sign);
  }

  ldexp(x: Reg, exponent: Reg): Reg {
    return this.b.binary(Op.G_FLDEXP, x, exponent);
  }

  /** x * 2^exponent if `condition` holds, and x otherwise. */
  scaleIf(condition: Reg, x: Reg, exponent: number): Reg {
    return this.ldexp(x, this.b.select(condition, this.b.constant(s32, exponent), this.b.constant(s32, 0)));
  }

  is(x: Reg, predicate: Predicate, bound: number): Reg {
    return this.b.compare(predicate, x, this.of(bound));
  }

  isClass(x: Reg, classes: FloatClass): Reg {
    return this.b.define(Op.G_IS_FPCLASS, s1).use(x).imm(classes).value();
  }

  either(condition: Reg, ifTrue: number, ifFalse: number): Reg {
    return this.b.select(condition, this.of(ifTrue), this.of(ifFalse));
  }

  /** One of the hardware's own operations, by its intrinsic's name. */
  hardware(name: string, ...sources: Reg[]): Reg {
    return this.b.intrinsic(`llvm.amdgcn.${name}`, this.type, ...sources);
  }
}
