/**
 * Expressions that the combiner and the selector look for, and that chance alone would seldom make.
 *
 * `x`, `y`, `z` and `w` are any values, `c` and `d` any constants, `k` and `j` constant shift counts, `m` a mask of
 * low bits and `p` a power of two. Each is the same throughout an expression, and `~c` is the complement of `c`.
 * `u24` and `s24` are new values that fit in so many bits, `bit` is an extended boolean, and `pick` is a select by any
 * comparison of its first two operands. `n` is a new value of half the width, extended; `lane` is a new lane of a
 * vector, or a shuffle; `mad` is a product and a sum that may be fused. `CASTS` compute their operand in another type.
 */
import { double, FLOATS, half, i1, i32, integer, type Scalar, single, type Type } from "./types.ts";

const floatOf = (bits: number): Type | undefined => FLOATS.find((type) => type.bits === bits);
const resized = ({ kind }: Scalar, bits: number): Type | undefined =>
  kind === "float" ? floatOf(bits) : bits >= 1 && bits <= 128 ? integer(bits) : undefined;

/** The operand's type, from the result's. `bits` reinterprets, and the others convert. */
export const CASTS: Record<string, (result: Scalar) => Type | undefined> = {
  wide: (result) => resized(result, 2 * result.bits),
  narrow: (result) => resized(result, result.bits >> 1),
  bits: ({ kind, bits }) => (kind === "float" ? integer(bits) : floatOf(bits)),
  bool: ({ bits }) => (bits > 1 ? i1 : undefined),
  int: () => i32,
  float: ({ bits }) => (bits <= 16 ? half : bits <= 32 ? single : double),
};

export const INTEGER_IDIOMS = `
add (shl x 1) y; add (shl x 2) y; add (shl x 3) y; add (shl x 4) y; add (shl x k) y; shl (add x y) k; shl (add x c) k
add (mul x y) z; add (mul u24 u24) z; add (mul s24 s24) z; mul u24 u24; mul s24 s24; mul u25 u24; mul s25 s24; mul u24 s24
mul u32 u32; mul s32 s32; add (mul u32 u32) z; add (mul s32 s32) z; mul u32 c; mul u32 s32; mul u16 u16; mul u33 u31
lshr (mul u32 u32) 32; lshr (mul s32 s32) 32; lshr (mul u24 u24) 32; ashr (mul s24 s24) 32; lshr (mul u32 u32) k
add (ctpop x) y; add bit x; sub x bit; add (add x y) z; add (xor x y) z; add (add x c) d; sub (add x c) d; sub c (sub d x)
mul (mul x c) d; mul x p; mul x -1; mul (add x c) d; sub x x; xor x x; and x x; or x x; sub 0 x; add u31 u31; add u32 u32; sub u32 u31
and x (xor y -1); or x (xor y -1); xor (and x y) -1; xor (or x y) -1; xor (xor x y) -1; xor (xor x y) z
or (or x y) z; or (and x y) z; or (shl x k) y; or (shl x k) (lshr y j); or (shl x 16) u16; or (shl x k) 1; or (shl u8 8) u8
and (and x c) d; or (or x c) d; xor (xor x c) d; and (or x c) d; and (xor x c) m; and (shl x k) c; and (add x y) m
and (lshr x k) m; and (lshr x (and y 31)) m; and (ashr x k) m; ashr (shl (lshr x j) k) k; ashr (shl x k) j; ashr (shl x k) k
lshr (shl x k) k; shl (lshr x k) k; shl (shl x k) j; lshr (lshr x k) j; ashr (ashr x k) j; lshr (and x c) k; shl (and x c) k
ashr (shl x 24) 24; ashr (shl x 16) 16; ashr u31 k; ashr s1 k; lshr u32 k; lshr u8 k; shl (or x c) k; shl u16 k; shl s16 k
or (and x y) (and (xor x -1) z); xor (and (xor y z) x) z; or (and y c) (and z ~c); or (and y c) (and z d)
shl x (and y 31); lshr x (and y 63); ashr x (and y 15); fshr x y k; fshl x x y; fshr x x k; fshr 0 x k; fshl x 0 k; fshr (shl x j) u8 k
smin (smax x c) d; smax (smin x c) d; umin (umax x c) d; umax (umin x c) d; umin (umax x 3) 90; umax (umin x 90) 3
smin (smax x y) z; smax (smin x y) z; umin (umax x y) z; umax (umin x y) z
smin (smin x y) z; smax (smax x y) z; umin (umin x y) z; umax (umax x y) z
pick x y x y; pick x y y x; pick x c x c; pick x 0 (sub 0 x) x; pick (pick x y c d) c z w; pick u32 u32 x y; pick s32 s32 x y; pick u32 s32 x y
pick (and x p) 0 y z; pick x y -1 0; pick x y 1 0; pick (add x y) x z w; pick u16 c x y; pick s16 c x y
udiv x p; sdiv x p; urem x p; srem x p; udiv x c; sdiv x c; urem x c; srem x c; sdiv (shl x 3) 8; sdiv (mul s8 6) 6
udiv u20 u20; urem u20 u8; sdiv s20 s20; srem s21 s8; udiv u24 u24; sdiv s24 s24; udiv u32 u32; sdiv s32 s32; srem s33 s32; udiv u16 c; sdiv s16 c
add n n; sub n x; mul n n; add (mul n n) z; or (shl n 16) n; or (shl n 32) n; and n c; pick n n x y; pick n c x y; udiv n n; srem n n; shl n k
add lane lane; mul lane lane; add (mul lane lane) lane; shl lane k; smax lane x; or lane lane; pick lane lane x y; add (narrow (add x c)) d
wide (lshr (mul n n) 16); wide (lshr (mul n n) 32); wide (ashr (mul n n) 32); wide (lshr (mul n n) 64); wide (lshr x k); wide (ashr x k); wide (add x y)
wide (shl x k); wide (udiv n n); wide (lshr (add n n) 1); wide (smin (smax x -32768) 32767); wide (umin (add n n) 255); wide (ctlz n); wide (pick x y n c)
narrow (add x y); narrow (mul x y); narrow (shl x k); narrow (lshr x k); narrow (sub x y); narrow (smin x y); narrow (xor x -1); narrow (pick x y z c)
pick x 0 -1 (ctlz x); pick x 0 (cttz x) -1; pick x 0 32 (cttz x); xor (ctlz x) 31; sub (xor x (ashr x 31)) (ashr x 31); smax x (sub 0 x); sub (umax x y) (umin x y)
or (shl x y) (lshr x (sub 32 y)); or (shl x 8) (lshr y 24); sub (shl 1 (and x 31)) 1; and x (add (shl 1 (and y 31)) -1); and x (sub 0 x); and x (add x -1)
or (and x 255) (and y -256); or (and (lshr x 8) 255) (and (shl y 8) 65280); or (and x 65535) (and y -65536); or (lshr x 16) (and y -65536)
add (mul x c) (mul y c); add (add x c) (add y d); sub (add x y) x; add (sub x y) y; add (sub 0 x) y; add (xor x -1) 1; sub (mul x y) z; add (udiv x y) (urem x y)
shl (add (shl 1 (and x 31)) -1) (and y 31); and x (xor (shl -1 (and y 15)) -1); pick (and x 1) 0 1 0; pick (lshr x 31) 0 -1 0; pick x 0 -1 0; pick x 0 1 0; pick x -1 y z
and bit bit; or bit bit; and x bit; mul x bit; xor bit -1; add (add x y) bit; sub (sub x y) bit; pick bit 0 x y; add (pick x y c d) c; and (pick x y c 0) z
bool (or x (xor y -1)); bool (xor (and x y) -1); bool (xor (or x y) -1); bool (xor (xor x y) -1); bool (and x (xor y -1)); bool (pick x y z w)
bits (fneg x); bits (fabs x); and (bits (fadd x y)) m; lshr (bits (fmul x y)) 16; float (floor x); float (floor (fadd x 0.5)); float (trunc x); float (int u16); float n
`;

export const FLOAT_IDIOMS = `
fadd (fmul x y) z; fsub (fmul x y) z; fsub z (fmul x y); fmul x 1; fmul x -1; fadd x 0; fadd x -0; fsub x 0; fsub -0 x; fsub 0 x
fdiv x 2; fdiv x 0.25; fdiv 1 x; fdiv -1 x; fdiv x c; fdiv 1 (sqrt x); fmul (fadd x y) 2; fmul (fmul x y) 0.5; fmul (fadd x y) 4; fadd x x
fneg (fneg x); fneg (fabs x); fabs (fneg x); fneg (fmul x y); fneg (fadd x y); fneg (fsub x y); fneg (fma x y z); fneg (minnum x y)
fadd (fneg x) (fabs y); fmul (fneg (fabs x)) y; fma (fneg x) (fabs y) (fneg z); fma x c y; fma x y c; fma x c d; fsub x (floor x)
minnum (minnum x y) z; maxnum (maxnum x y) z; minnum (maxnum x y) z; maxnum (minnum x y) z
minnum (maxnum x 0) 1; maxnum (minnum (fadd x y) 1) 0; minnum (maxnum (fmul x y) 0) 1; minnum (maxnum x c) d; maxnum (minnum x c) d
canonicalize (fadd x y); canonicalize (fmul x 1); canonicalize (fneg x); canonicalize (minnum x y); canonicalize c; copysign c x; copysign x c
pick x y x y; pick x y y x; pick x 0 (fneg x) x; pick (fabs x) c (fneg y) (fabs z); pick x y (fneg (fabs z)) c
fma n n n; fma n n z; fma (fneg n) (fabs n) z; mad n n z; mad x y n; fadd n x; fmul n n; fsub x n; fadd (narrow (fmul x y)) z; pick n n x y; pick n c x y; sqrt n
wide (fma n n n); wide (fma x y n); wide (fmul x y); wide (fadd n n); wide (fmul n c); wide (fdiv n n); wide (sqrt n); wide (minnum (maxnum (fma n n n) 0) 1); wide (fneg x)
narrow (fneg x); narrow (fabs x); narrow (wide x); wide (narrow x); wide (wide x); fneg (wide x); fneg n; copysign x n; copysign (wide x) y; canonicalize n
fadd lane lane; fmul (fneg lane) lane; fma lane lane lane; mad lane x lane; minnum lane lane; fneg lane; mad x y (mad z w c); mad x c d; mad (fneg x) y z; mad x 2 y
bits (xor (bits x) p); bits (and (bits x) m); bits (or (bits x) c); bits (shl n 16); bits (pick x y c d); fadd (bits (xor (bits x) -2147483648)) y; fmul (bits (and (bits x) 2147483647)) y
int (and (lshr x 8) 255); int (and (lshr x 16) 255); int (lshr x 24); int u8; int s8; int u16; int s16; int bit; int n; int (float x); int (narrow (narrow lane)); fmul (int bit) x
fneg (pick x y c d); fneg (pick x y (fneg z) c); fabs (pick x y z c); fmul x (pick y z 2 0.5); fmul x (pick y z 1 0); fadd x (pick y z 0 w); fneg (floor x); fneg (fdiv x y); fneg (sqrt x)
pick x 0 x 0; pick x c x c; pick x -0 x -0; maxnum (minnum x 4) -2; minnum (maxnum x 0.5) 2; minimum (minimum x y) z; maximum (minimum x y) z; minimum (maximum x 0) 1; fsub (fneg x) y; fsub x (fneg y); fmul (fneg x) (fneg y); fmul (fabs x) (fabs x); fma x 1 y; fma x y 0; fma x y -0
`;

/** `a` is a new value of about some `width`, which `mask` covers and `rest` completes. */
export const BOUNDED_OPERATIONS = `
add a a; add a a; sub a a; mul a a; or a a; and a x; xor a a; shl a 1; shl a (and x 1); lshr a 1; ashr a 1; lshr a (and x 3); add a 1; add a -1; mul a 3
umin a x; umax a a; smin a a; smax a a; abs a; udiv a 3; urem x a; sdiv a 3; srem x a; pick x y a a; pick x y a c; ctpop a; ctlz a; cttz a; fshr a a k
uadd.sat a a; usub.sat a a; wide (lshr (mul a a) width); narrow (add a a); xor a -1; sub 0 a; float (int a); or a 0; or a 0
`;

/** `e` is one of those. */
export const RANGE_USERS = `
lshr e width; ashr e width; and e mask; ashr (shl e rest) rest; lshr (shl e rest) rest; mul e a; mul e e; add (mul e a) x; add e e; shl e 1; udiv e a; sdiv e a; urem e 7
pick e a x y; pick e e x y; pick e 0 x y; pick e mask x y; smin e mask; umin e mask; smax e 0; or e (shl x width); add e (shl x width); narrow e; wide e; float (int e); abs e
`;

export type Expression = string | readonly Expression[];

export function parseIdioms(table: string): Expression[] {
  const toJson = (idiom: string): string =>
    `(${idiom.trim()})`
      .replace(/[^\s()]+/g, '"$&"')
      .replaceAll(" ", ",")
      .replaceAll("(", "[")
      .replaceAll(")", "]");
  return table
    .trim()
    .split(/[;\n]/)
    .map((idiom) => JSON.parse(toJson(idiom)));
}
