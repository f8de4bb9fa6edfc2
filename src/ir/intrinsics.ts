/**
 * The names and signatures of intrinsics.
 *
 * A signature is `results(parameters)`, with `|` between forms that differ from one LLVM version to another.
 * Types are spelled as in a name's suffix (`i32`, `v4f16`, `p3`), with `md` for metadata, or are capitals that
 * stand for any type of a kind, the same at each mention: Integer or Float (or a vector of those), Pointer, Vector
 * and Any. A digit makes another such variable. `B` is `i1` in the shape of the first variable, and `E` is an
 * element of `V`. `#` marks an operand that must be a number written in the call.
 */
import { memoizedByName } from "../support/memo.ts";

export interface Intrinsic {
  /** Without type suffixes. */
  readonly name: string;
  readonly signature: string;
}

/** After `llvm.`. Braces list alternatives. */
const GENERIC = `
F(F): {,a}{sin,cos,tan} {sin,cos,tan}h exp{,2,10} log{,2,10} sqrt fabs canonicalize arithmetic.fence
F(F): floor ceil trunc rint nearbyint round roundeven
F(F F): copysign pow atan2 {min,max}{num,imum,imumnum}
F(F F F): fma fmuladd
F(F I): ldexp powi
F I(F): frexp
F F(F): modf sincos
I(F): fpto{s,u}i.sat {l,ll}{rint,round}
B(F #i32): is.fpclass
F(F2 md): fptrunc.round
F(i16): convert.from.fp16
i16(F): convert.to.fp16
F(F md): experimental.constrained.{floor,ceil,trunc,round,roundeven}
F(F md md): experimental.constrained.{sqrt,rint,nearbyint}
F(F F md): experimental.constrained.{min,max}{num,imum}
F(F F md md): experimental.constrained.f{add,sub,mul,div,rem}
F(F F F md md): experimental.constrained.{fma,fmuladd}
F(F I md md): experimental.constrained.ldexp
F(F2 md): experimental.constrained.fpext
F(F2 md md): experimental.constrained.fptrunc
I(I): bitreverse bswap ctpop
I(I #i1): abs ctlz cttz
I(I I): {s,u}{min,max} {s,u}{add,sub,shl}.sat expect
I(I I I): fshl fshr
I(I I #i32): {s,u}{mul,div}.fix{,.sat}
I(I I #f64): expect.with.probability
I(I2 I2): scmp ucmp
I B(I I): {s,u}{add,sub,mul}.with.overflow
E(V): vector.reduce.{add,mul,and,or,xor,smin,smax,umin,umax,fmin,fmax,fminimum,fmaximum}
E(E V): vector.reduce.{fadd,fmul}
V(V): vector.reverse
V(V2 #i64): vector.extract
V(V V2 #i64): vector.insert
V(P #i32 B V)|V(P B V): masked.load
(V P #i32 B)|(V P B): masked.store
V(V2 #i32 B V)|V(V2 B V): masked.gather
(V V2 #i32 B)|(V V2 B): masked.scatter
(P P2 I #i1): memcpy memcpy.inline memmove
(P i8 I #i1): memset memset.inline
(#i64 P)|(P): lifetime.{start,end}
p0(#i64 P): invariant.start
(p0 #i64 P): invariant.end
P(P): {launder,strip}.invariant.group threadlocal.address
P(P I)|V(V I): ptrmask
I(P #i1 #i1 #i1): objectsize
(P #i32 #i32 #i32): prefetch
P(): stacksave addressofreturnaddress
(P): stackrestore va_start va_end
(P P): va_copy
p0(#i32): returnaddress
P(#i32): frameaddress
(): trap debugtrap donothing sideeffect reset.fp{env,mode}
(#i8): ubsantrap
(i1): assume
i1(A): is.constant
A(A): ssa.copy
i1(md): allow.runtime.check
i1(#i8): allow.ubsan.check
(md): experimental.noalias.scope.decl dbg.label
(md md md): dbg.{declare,value}
(md md md md md md): dbg.assign
token(): experimental.convergence.{anchor,entry,loop}
i64(): readcyclecounter readsteadycounter
I(md): read_register read_volatile_register
(md I): write_register
i32(): get.rounding r600.read.{ngroups,global.size,local.size,tgid,tidig}.{x,y,z}
(i32): set.rounding
I(): get.fp{env,mode}
(I): set.fp{env,mode}
I(I P P i32): annotation
P(P P2 P2 i32 P2): ptr.annotation
(P P2 P2 i32 P2): var.annotation`;

/** After `llvm.amdgcn.`. Buffer, image and matrix operations follow rules, which are below. */
const AMDGCN = `
i32(): {workitem,workgroup}.id.{x,y,z} groupstaticsize lds.kernel.id wave.id wavefrontsize
i32(): pops.exiting.wave.id s.get.waveid.in.workgroup
i64(): dispatch.id s.{getpc,memtime,memrealtime}
p4(): {dispatch,queue,implicitarg,implicit.buffer,kernarg.segment}.ptr
i32(md): reloc.constant
i1(p0): is.{private,shared}
P(P2): addrspacecast.nonnull
p8(P i16 i32 i32)|P(P2 i16 i64 i32): make.buffer.rsrc
F(F): sin cos exp2 log log.clamp rcp rsq rsq.clamp sqrt fract frexp.mant
f32(f32): {rcp,rsq}.legacy
f32(f32 f32): fdiv.fast fmul.legacy
f32(f32 f32 f32): cube{id,ma,sc,tc} fma.legacy interp.inreg.{p10,p2}
F(F F F): div.fixup fmad.ftz fmed3
F(F F F i1): div.fmas
F i1(F F #i1): div.scale
F(F i32): trig.preop
I(F): frexp.exp
i1(F i32): class
I(I): sffbh
I(I i32 i32): sbfe ubfe
I(i32 i32): mul.{i24,u24}
i32(i32 i32): mulhi.{i24,u24} mbcnt.{lo,hi} ds.{permute,bpermute}
i32(i32 i32 i32): alignbyte lerp perm msad.u8 sad.{u8,hi.u8,u16}
i64(i64 i32 i64): {qsad,mqsad}.pk.u16.u8
v4i32(i64 i32 v4i32): mqsad.u32.u8
v2f16(f32 f32): cvt.pkrtz
v2i16(f32 f32): cvt.pknorm.{i16,u16}
v2i16(i32 i32): cvt.pk.{i16,u16}
i32(f32 i32 i32): cvt.pk.u8.f32
f32(i32): cvt.off.f32.i4
f32(i32 #i32): cvt.f32.{bf8,fp8}
v2f32(i32 #i1): cvt.pk.f32.{bf8,fp8}
i32(f32 f32 i32 #i1): cvt.pk.{bf8,fp8}.f32
i32(f32 i32 i32 #i32): cvt.sr.{bf8,fp8}.f32
f32(v2f16 v2f16 f32 #i1): fdot2
f32(v2bf16 v2bf16 f32 #i1): fdot2.f32.bf16
f16(v2f16 v2f16 f16): fdot2.f16.f16
bf16(v2bf16 v2bf16 bf16): fdot2.bf16.bf16
f32(i32 i32 f32): dot4.f32.{bf8,fp8}.{bf8,fp8}
i32(v2i16 v2i16 i32 #i1): sdot2 udot2
i32(i32 i32 i32 #i1): {s,u}dot{4,8}
i32(#i1 i32 #i1 i32 i32 #i1): sudot{4,8}
I(i1): ballot
i1(I): inverse.ballot loop
I(I2 I2 #i32): icmp
I(F F #i32): fcmp
i1 I(i1): if
i1 I(I2): else
I(i1 I): if.break
(I): end.cf
A(A): readfirstlane permlane64 wqm softwqm wwm strict.{wqm,wwm}
A(A A): set.inactive set.inactive.chain.arg
A(A i32): readlane
A(A i32 A): writelane
A(A #i32): mov.dpp8 wave.reduce.{umin,umax,min,max,add,sub,and,or,xor}
I(I #i32 #i32 #i32 #i1): mov.dpp
A(A A #i32 #i32 #i32 #i1): update.dpp
A(A A i32 i32 #i1 #i1): permlane{,x}16
i32(i32 i32 i32 #i1 #i1): permlane{,x}16.var
i32(i32 #i32): ds.swizzle
i1(): live.mask ps.live init.whole.wave
i1(i1): wqm.vote
(i1): kill wqm.demote
(#i64): init.exec
(i32 #i32): init.exec.from.input
(P I A A2 #i32 ...): cs.chain
A(): dead
(#i32 #i32 A A A A #i1 #i1): exp
(#i32 #i32 V V #i1 #i1): exp.compr
(#i32 #i32 A A A A #i1 i32): exp.row
f32(#i32 #i32 #i32 i32): interp.mov
f32(f32 #i32 #i32 i32): interp.p1
f32(f32 f32 #i32 #i32 i32): interp.p2
f32(f32 #i32 #i32 #i1 i32): interp.p1.f16
f16(f32 f32 #i32 #i32 #i1 i32): interp.p2.f16
f32(f32 f32 f32 #i1): interp.{inreg.p10,p10.rtz}.f16
f16(f32 f32 f32 #i1): interp.{inreg.p2,p2.rtz}.f16
f32(#i32 #i32 i32): lds.param.load
A(i32): lds.direct.load
i32(P #i1): ds.{append,consume}
i32(p2 i32 #i32 #i32 #i1 #i32 #i1 #i1): ds.ordered.{add,swap}
I(i32 #i32): ds.{add,sub}.gs.reg.rtn
i32 i32(i32 i32 v4i32 #i32): ds.bvh.stack.rtn
(i32 i32): ds.gws.{barrier,init,sema.br} s.barrier.init
(i32): ds.gws.sema.{p,v,release.all} s.{sleep.var,ttracedata,barrier.join,barrier.signal.var,wakeup.barrier}
A(P A i32 i32 i1)|A(P A): atomic.{inc,dec} ds.{fadd,fmin,fmax}
i32(P i32): atomic.cond.sub.u32 global.atomic.csub
F(P F2): {flat,global}.atomic.{fadd,fmin,fmax,fmin.num,fmax.num}
v2i16(P v2i16): {flat,global}.atomic.fadd.v2bf16
i64(p1 i64): global.atomic.ordered.add.b64
(p1 p3 #i32 #i32 #i32): global.load.lds
A(p1): global.load.tr.{b64,b128}
A(v4i32 i32 #i32): s.buffer.load
v4i32(I f32 v3f32 V V v4i32): image.bvh.intersect.ray
(): endpgm unreachable wave.barrier s.barrier s.wait.event.export.ready
(): buffer.wbinvl1{,.sc,.vol} s.dcache.{inv,wb}{,.vol}
(#i16): s.{nop,setprio,barrier.wait,ttracedata.imm} s.wait.{bvh,ds,exp,km,load,sample,store}cnt
(#i32): iglp.opt sched.barrier s.{barrier.signal,incperflevel,decperflevel,sethalt,sleep,waitcnt}
(#i32 #i32 #i32): sched.group.barrier
(#i32 i32): s.{sendmsg,sendmsghalt,setreg}
I(#i32): s.sendmsg.rtn
i32(#i32): s.getreg
i1(): s.barrier.leave
i1(#i32): s.barrier.signal.isfirst
i1(i32): s.barrier.signal.isfirst.var
i32(i32): s.get.barrier.state
i64(i32): s.bitreplicate
I(I2): s.{quadmask,wqm}
I(I2 I2 I #i1): wmma.bf16.16x16x16.bf16{,.tied}
F(F2 F2 F #i1): wmma.f16.16x16x16.f16{,.tied}
F(F2 F2 F): wmma.f32.16x16x16.f16
F(I I F): wmma.f32.16x16x16.bf16 wmma.f32.16x16x16.{bf8,fp8}.{bf8,fp8}
I(#i1 I2 #i1 I2 I #i1): wmma.i32.16x16x{16.iu4,16.iu8,32.iu4}
I(I2 I3 I I4): swmmac.bf16.16x16x32.bf16
F(F2 F3 F I): swmmac.{f16,f32}.16x16x32.f16
F(I I2 F I3): swmmac.f32.16x16x32.bf16 swmmac.f32.16x16x32.{bf8,fp8}.{bf8,fp8}
I(#i1 I2 #i1 I3 I I4 #i1): swmmac.i32.16x16x{32.iu4,32.iu8,64.iu4}`;

function expand(pattern: string): string[] {
  const open = pattern.indexOf("{");
  if (open < 0) return [pattern];
  const close = pattern.indexOf("}");
  const choices = pattern.slice(open + 1, close).split(",");
  return expand(pattern.slice(close + 1)).flatMap((tail) =>
    choices.map((choice) => pattern.slice(0, open) + choice + tail),
  );
}

let listed: Map<string, string> | undefined;

function listedSignatures(): Map<string, string> {
  if (listed) return listed;
  listed = new Map();
  for (const [prefix, table] of [
    ["llvm.", GENERIC],
    ["llvm.amdgcn.", AMDGCN],
  ]) {
    for (const line of table.slice(1).split("\n")) {
      const [signature, patterns] = line.split(": ");
      for (const pattern of patterns.split(" "))
        for (const name of expand(pattern)) listed.set(prefix + name, signature);
    }
  }
  return listed;
}

const BUFFER_ATOMICS = "swap|cmpswap|add|sub|[suf]min|[suf]max|and|or|xor|inc|dec|fadd|cond\\.sub\\.u32";
const BUFFER = new RegExp(
  `^(raw|struct)\\.(ptr\\.)?(?:(t)buffer\\.(load|store)|(?:atomic\\.)?buffer\\.load|buffer\\.` +
    `(?:(load|store)\\.format|(store|load\\.lds)|atomic\\.(${BUFFER_ATOMICS})))$`,
);

function bufferSignature(name: string): string | undefined {
  const match = BUFFER.exec(name);
  if (!match) return undefined;
  const [, addressing, isPointer, isTyped, typedAccess, formatAccess, otherAccess, atomic] = match;
  const resource = isPointer ? "p8" : "v4i32";
  const offsets = addressing === "struct" ? "i32 i32 i32" : "i32 i32";
  const address = `${resource} ${offsets} ${isTyped ? "#i32 #i32" : "#i32"}`;
  const access = typedAccess ?? formatAccess ?? otherAccess;
  if (access === "load.lds") return `(${resource} p3 #i32 ${offsets} #i32 #i32)`;
  if (atomic === "cmpswap") return `I(I I ${address})`;
  if (atomic) return atomic.startsWith("f") ? `F(F ${address})` : `A(A ${address})`;
  return access === "store" ? `(A ${address})` : `A(${address})`;
}

/** The number of coordinates of each kind of image, and how many of them have gradients. */
const DIMENSIONS: Readonly<Record<string, readonly [number, number]>> = {
  "1d": [1, 1],
  "2d": [2, 2],
  "3d": [3, 3],
  cube: [3, 2],
  "1darray": [2, 1],
  "2darray": [3, 2],
  "2dmsaa": [3, 0],
  "2darraymsaa": [4, 0],
};

const IMAGE = /^image\.(.+)\.([123]d|cube|[12]darray|2d(?:array)?msaa)(\.nortn)?$/;
const SAMPLED = /^(?:getlod|(?:sample|gather4)(\.c)?(?:\.(lz|l|b|d|cd))?(\.cl)?(\.o)?)$/;
const IMAGE_ATOMIC =
  /^atomic\.(?:(swap|cmpswap|add|sub|[su]min|[su]max|and|or|xor|inc|dec)|fmin|fmax|(?:add|min|max)\.flt|pk\.add\.b?f16)$/;

function imageSignature(name: string): string | undefined {
  const [, operation, dimension, hasNoResult] = IMAGE.exec(name) ?? [];
  if (!operation) return undefined;
  const [coordinates, gradients] = DIMENSIONS[dimension];
  const sampled = SAMPLED.exec(operation);
  if (sampled) {
    const [, compares, level, clamps, hasOffset] = sampled;
    const before = `${hasOffset ? "i32 " : ""}${level === "b" ? "F2 " : ""}${compares ? "f32 " : ""}`;
    const derivatives = "F3 ".repeat(level?.endsWith("d") ? gradients * 2 : 0);
    const address = "F ".repeat(coordinates + (clamps || level === "l" ? 1 : 0));
    return `${hasNoResult ? "" : "A"}(#i32 ${before}${derivatives}${address}v8i32 v4i32 #i1 #i32 #i32)`;
  }
  if (hasNoResult) return undefined;
  const count = operation === "getresinfo" ? 1 : coordinates + (operation.endsWith(".mip") ? 1 : 0);
  const address = `${"I ".repeat(count)}v8i32 #i32 #i32`;
  if (/^(load|load\.mip|msaa\.load|msaa\.load\.x|getresinfo)$/.test(operation)) return `A(#i32 ${address})`;
  if (/^store(\.mip)?$/.test(operation)) return `(F #i32 ${address})`;
  const atomic = IMAGE_ATOMIC.exec(operation);
  if (!atomic) return undefined;
  const data = atomic[1] === "swap" ? "A" : atomic[1] ? "I2" : "F";
  return `${data}(${data} ${atomic[1] === "cmpswap" ? "I2 " : ""}${address})`;
}

const MATRIX =
  /^(mfma|smfmac)\.([fi]32|f64)\.(\d+)x\d+x(\d+)\.?(f64|f32|xf32|f16|bf16(?:\.1k)?|i8|[bf][fp]8\.[bf][fp]8)$/;

/**
 * The 64 lanes share each matrix equally. A small product works on several blocks at once, as many as give
 * every lane a whole register of each factor. Which shapes exist is for the selector to say.
 */
function matrixSignature(name: string): string | undefined {
  const [, kind, sum, side, depth, factor] = MATRIX.exec(name) ?? [];
  if (!kind) return undefined;
  const perLane = (Number(side) * Number(depth)) / 64;
  const least = factor === "f16" || factor === "bf16.1k" || factor === "i8" ? 4 : factor === "bf16" ? 2 : 1;
  const count = Math.max(perLane, least);
  const vector = (length: number, element: string): string => (length > 1 ? `v${length}${element}` : element);
  const accumulator = vector(((Number(side) ** 2 / 64) * count) / perLane, sum);
  const isBytes = factor.endsWith("8");
  const element = factor.startsWith("bf16") ? "i16" : factor.replace("x", "");
  if (kind === "mfma") {
    const operand = isBytes ? `i${count * 8}` : vector(count, element);
    return `${accumulator}(${operand} ${operand} ${accumulator} #i32 #i32 #i32)`;
  }
  // The first factor is sparse, and so half as large.
  const [dense, sparse] = [count, count / 2].map((length) =>
    isBytes ? vector(length / 4, "i32") : vector(length, element),
  );
  return `${accumulator}(${sparse} ${dense} ${accumulator} i32 #i32 #i32)`;
}

const AMDGCN_PREFIX = "llvm.amdgcn.";

function signatureOf(name: string): string | undefined {
  const signature = listedSignatures().get(name);
  if (signature !== undefined || !name.startsWith(AMDGCN_PREFIX)) return signature;
  const rest = name.slice(AMDGCN_PREFIX.length);
  return bufferSignature(rest) ?? imageSignature(rest) ?? matrixSignature(rest);
}

/**
 * The intrinsic with the longest name that `fullName` starts with. As in LLVM, the suffixes need not be the
 * right ones, but the first must look like a type: `llvm.exp.newer` is not `llvm.exp`.
 */
export const findIntrinsic: (fullName: string) => Intrinsic | undefined = memoizedByName(identify);

function identify(fullName: string): Intrinsic | undefined {
  for (let end = fullName.length; end > 0; end = fullName.lastIndexOf(".", Math.min(end - 1, LONGEST_NAME))) {
    const name = fullName.slice(0, end);
    const signature = signatureOf(name);
    if (signature === undefined) continue;
    const isOverloaded = /[A-Z]/.test(signature);
    return end === fullName.length || (isOverloaded && TYPE_SUFFIX.test(fullName.slice(end)))
      ? { name, signature }
      : undefined;
  }
  return undefined;
}

const LONGEST_NAME = 64;
const TYPE_SUFFIX = /^\.(?:[a-z]*\d|sl?_|(?:ptr|half|bfloat|float|double)\b|$)/;
