/**
 * Expressions that the combiner and the selector look for, and that chance alone would seldom make.
 *
 * `x`, `y`, `z` and `w` are any values, `c` and `d` any constants, `k` and `j` constant shift counts, `m` a mask of
 * low bits and `p` a power of two. Each is the same throughout an expression, and `~c` is the complement of `c`.
 * `u24` and `s24` are new values that fit in so many bits, `bit` is an extended boolean, and `pick` is a select by any
 * comparison of its first two operands.
 */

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
