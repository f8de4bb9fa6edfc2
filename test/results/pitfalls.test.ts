/** Kinds of program that GPU compilers have been known to get wrong. */
import { expect, test } from "vitest";
import { WavesmithError } from "../../src/index.ts";
import { resultsOf, type Snippet } from "./kernel.ts";

const COUNT = 70;
const inputs = Int32Array.from({ length: COUNT }, (_, id) => Math.imul(id + 3, 0x9e3779b1) >> (id % 29));
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const sum = (values: number[]): number => values.reduce((all, value) => (all + value) | 0, 0);
const low = (value: bigint): number => Number(BigInt.asIntN(32, value));
const BARRIER = `fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire`;

const CASES: Record<string, Snippet & { readonly result: (x: number, id: number) => number }> = {
  "atomic float sums round one at a time": {
    globals: "@total = addrspace(1) global float 33554432.0",
    body: `atomicrmw fadd ptr addrspace(1) @total, float 1.5 syncscope("agent") monotonic
      ${BARRIER}
      %r = load atomic i32, ptr addrspace(1) @total monotonic, align 4`,
    result: () => 0x4c000000,
  },
  "atomics on neighbouring bytes leave each other alone": {
    globals: "@bytes = addrspace(1) global [8 x i8] zeroinitializer, align 4",
    body: `%n = and i32 %id, 7
      %at = getelementptr i8, ptr addrspace(1) @bytes, i32 %n
      atomicrmw sub ptr addrspace(1) %at, i8 1 seq_cst
      ${BARRIER}
      %byte = load atomic i8, ptr addrspace(1) %at acquire, align 1
      %r = sext i8 %byte to i32`,
    result: (_, id) => -range(COUNT).filter((other) => (other & 7) === (id & 7)).length,
  },
  "an atomic on a flat pointer reaches scratch": {
    globals: `define internal void @bump(ptr %p) noinline {
      atomicrmw add ptr %p, i32 5 monotonic
      ret void }`,
    body: `%slot = alloca i32, addrspace(5)
      store i32 %x, ptr addrspace(5) %slot
      %flat = addrspacecast ptr addrspace(5) %slot to ptr
      call void @bump(ptr %flat)
      %r = load i32, ptr addrspace(5) %slot`,
    result: (x) => x + 5,
  },
  "a bfloat product rounds to nearest even": {
    body: `%bits = and i32 %x, 127
      %word = or i32 %bits, 16256
      %short = trunc i32 %word to i16
      %a = bitcast i16 %short to bfloat
      %product = fmul bfloat %a, 0xR3FC0
      %wide = fpext bfloat %product to float
      %scaled = fmul float %wide, 128.0
      %r = fptosi float %scaled to i32`,
    result(x) {
      const exact = 1.5 * (128 + (x & 127));
      const step = exact < 256 ? 1 : 2;
      const nearest = Math.round(exact / step);
      return step * (nearest - exact / step === 0.5 ? nearest & ~1 : nearest);
    },
  },
  "a bfloat fma rounds once": {
    body: `%bit = and i32 %x, 1
      %sign = trunc i32 %bit to i1
      %tiny = select i1 %sign, bfloat 0xR8400, bfloat 0xR0400
      %fused = call bfloat @llvm.fma(bfloat 0xR3F81, bfloat 0xR3FC0, bfloat %tiny)
      %short = bitcast bfloat %fused to i16
      %r = zext i16 %short to i32`,
    result: (x) => (x & 1 ? 0x3fc1 : 0x3fc2),
  },
  "LDS is read again after a barrier": {
    globals: "@slot = internal addrspace(3) global i32 poison",
    body: `br label %loop
    loop:
      %round = phi i32 [ 0, %entry ], [ %next, %read ]
      %total = phi i32 [ 0, %entry ], [ %r, %read ]
      %owner = mul i32 %round, 33
      %isOwner = icmp eq i32 %id, %owner
      br i1 %isOwner, label %write, label %read
    write:
      store i32 %x, ptr addrspace(3) @slot
      br label %read
    read:
      ${BARRIER}
      %seen = load i32, ptr addrspace(3) @slot
      %r = add i32 %total, %seen
      ${BARRIER}
      %next = add i32 %round, 1
      %more = icmp ult i32 %next, 3
      br i1 %more, label %loop, label %done
    done:`,
    result: () => sum([0, 33, 66].map((id) => inputs[id])),
  },
  "global memory that another lane wrote is read again": {
    body: `%before = load i32, ptr addrspace(1) %in
      ${BARRIER}
      %plus = add i32 %x, 9
      store i32 %plus, ptr addrspace(1) %src
      ${BARRIER}
      %after = load i32, ptr addrspace(1) %in
      %r = sub i32 %after, %before`,
    result: () => 9,
  },
  "uniform loops run behind a divergent return and an abort": {
    body: `%idle = icmp eq i32 %id, 5
      br i1 %idle, label %leave, label %guard
    leave:
      ret void
    guard:
      %bad = icmp ugt i32 %id, 1000
      br i1 %bad, label %abort, label %outer
    abort:
      call void @llvm.trap()
      unreachable
    outer:
      %i = phi i64 [ 0, %guard ], [ %i.next, %latch ]
      %start = phi i32 [ %x, %guard ], [ %r, %latch ]
      br label %inner
    inner:
      %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
      %count = phi i32 [ %start, %outer ], [ %r, %inner ]
      %r = add i32 %count, 1
      %j.next = add i64 %j, 1
      %again = icmp slt i64 %j.next, 4
      br i1 %again, label %inner, label %latch
    latch:
      %i.next = add i64 %i, 1
      %more = icmp slt i64 %i.next, 3
      br i1 %more, label %outer, label %done
    done:`,
    result: (x, id) => (id === 5 ? 0 : x + 12),
  },
  "a uniform boolean and counter leave a divergent loop with each lane's last values": {
    body: `%trips = and i32 %x, 7
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %flag = phi i1 [ false, %entry ], [ %flipped, %loop ]
      %flipped = xor i1 %flag, true
      %isLate = icmp ugt i32 %i, 3
      %next = add i32 %i, 1
      %more = icmp ult i32 %i, %trips
      br i1 %more, label %loop, label %done
    done:
      %first = select i1 %flipped, i32 %next, i32 100
      %second = select i1 %isLate, i32 1000, i32 0
      %r = add i32 %first, %second`,
    result: (x) => (x & 1 ? 100 : (x & 7) + 1) + ((x & 7) > 3 ? 1000 : 0),
  },
  "one comparison decides two branches, in opposite senses": {
    body: `%first = trunc i32 %id to i1
      %second = icmp slt i32 %x, 0
      br i1 %first, label %left, label %right
    left:
      br i1 %second, label %done, label %shared
    right:
      br i1 %second, label %shared, label %done
    shared:
      %again = load volatile i32, ptr addrspace(1) %src
      br label %done
    done:
      %r = phi i32 [ 1, %left ], [ 2, %right ], [ %again, %shared ]`,
    result: (x, id) => (id & 1 ? (x < 0 ? 1 : x) : x < 0 ? x : 2),
  },
  "values spill around the loop for a divergent descriptor": {
    attributes: '"amdgpu-num-vgpr"="24"',
    body: `%copies = alloca <32 x i32>, addrspace(5)
      %one = insertelement <32 x i32> poison, i32 %x, i32 0
      %all = shufflevector <32 x i32> %one, <32 x i32> poison, <32 x i32> zeroinitializer
      store volatile <32 x i32> %all, ptr addrspace(5) %copies
      %live = load volatile <32 x i32>, ptr addrspace(5) %copies
      %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p1(ptr addrspace(1) %src, i16 0, i32 4, i32 822243328)
      %again = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 0, i32 0, i32 0)
      %changed = insertelement <32 x i32> %live, i32 %again, i32 0
      store volatile <32 x i32> %changed, ptr addrspace(5) %copies
      %r = call i32 @llvm.vector.reduce.add(<32 x i32> %changed)`,
    result: (x) => 32 * x,
  },
  "leading ones do not make an unsigned dividend small": {
    body: `%short = trunc i32 %x to i16
      %a = sext i16 %short to i64
      %odd = or i32 %id, 1
      %b = zext i32 %odd to i64
      %quotient = udiv i64 %a, %b
      %shifted = lshr i64 %quotient, 16
      %r = trunc i64 %shifted to i32`,
    result: (x, id) => low((BigInt.asUintN(64, BigInt((x << 16) >> 16)) / BigInt(id | 1)) >> 16n),
  },
  "the least word divided by -1 fits 64 bits": {
    body: `%least = and i32 %x, -2147483648
      %minusOne = ashr i32 %x, 31
      %odd = or i32 %minusOne, 1
      %a = sext i32 %least to i64
      %b = sext i32 %odd to i64
      %quotient = sdiv i64 %a, %b
      %half = ashr i64 %quotient, 1
      %r = trunc i64 %half to i32`,
    result: (x) => (x < 0 ? 2 ** 30 : 0),
  },
  ...Object.fromEntries(
    [20, 21, 22, 23, 24].map((bits) => [
      `a ${bits}-bit dividend just short of a multiple rounds down`,
      {
        body: `%b = add i32 %id, 1
          %rest = urem i32 ${2 ** bits - 1}, %b
          %nearly = sub i32 ${2 ** bits - 2}, %rest
          %a = and i32 %nearly, ${2 ** bits - 1}
          %r = udiv i32 %a, %b`,
        result: (_: number, id: number) => Math.floor((2 ** bits - 1) / (id + 1)) - 1,
      },
    ]),
  ),
  "integers of hundreds of bits multiply, shift and divide": {
    body: `%a = sext i32 %x to i200
      %big = shl i200 %a, 130
      %product = mul i200 %big, 1000003
      %odd = or i32 %id, 1
      %b = zext i32 %odd to i200
      %quotient = sdiv i200 %product, %b
      %count = zext i32 %id to i200
      %shifted = ashr i200 %quotient, %count
      %r = trunc i200 %shifted to i32`,
    result: (x, id) => low((((BigInt(x) << 130n) * 1000003n) / BigInt(id | 1)) >> BigInt(id)),
  },
  "a switch tells cases apart by their upper bits": {
    body: `%two = and i32 %x, 3
      %wide = zext i32 %two to i128
      %key = shl i128 %wide, 95
      switch i128 %key, label %done [ i128 0, label %zero  i128 ${2n ** 95n}, label %one  i128 ${2n ** 96n}, label %one ]
    zero:
      br label %done
    one:
      br label %done
    done:
      %r = phi i32 [ 7, %entry ], [ 8, %zero ], [ 9, %one ]`,
    result: (x) => [8, 9, 9, 7][x & 3],
  },
  "null survives casts between address spaces, and LDS address zero is not null": {
    globals: "@first = internal addrspace(3) global i32 poison",
    body: `%isOdd = trunc i32 %x to i1
      %flat = select i1 %isOdd, ptr null, ptr addrspacecast (ptr addrspace(3) @first to ptr)
      %local = addrspacecast ptr %flat to ptr addrspace(3)
      %back = addrspacecast ptr addrspace(3) %local to ptr
      %isNull = icmp eq ptr %back, null
      %address = ptrtoint ptr addrspace(3) %local to i32
      %r = select i1 %isNull, i32 %address, i32 4`,
    result: (x) => (x & 1 ? -1 : 4),
  },
  "vectors of pointers are indexed and cast": {
    body: `%indices = insertelement <2 x i32> zeroinitializer, i32 %id, i32 1
      %both = getelementptr i32, ptr addrspace(1) %in, <2 x i32> %indices
      %flat = addrspacecast <2 x ptr addrspace(1)> %both to <2 x ptr>
      %lane = and i32 %x, 1
      %at = extractelement <2 x ptr> %flat, i32 %lane
      %r = load i32, ptr %at`,
    result: (x) => (x & 1 ? x : inputs[0]),
  },
  "a stack allocation may differ in size between lanes": {
    body: `%last = and i32 %x, 15
      %count = add i32 %last, 1
      %first = alloca i32, i32 %count, addrspace(5)
      %second = alloca i32, i32 %count, align 64, addrspace(5)
      %end = getelementptr i32, ptr addrspace(5) %first, i32 %last
      store volatile i32 %x, ptr addrspace(5) %end
      store volatile i32 0, ptr addrspace(5) %second
      %r = load volatile i32, ptr addrspace(5) %end`,
    result: (x) => x,
  },
  "frames larger than any offset field are reached from below and above": {
    body: `%frame = alloca [3000 x i32], addrspace(5)
      %index = or i32 %x, -1024
      %top = getelementptr i32, ptr addrspace(5) %frame, i32 2999
      %at = getelementptr i32, ptr addrspace(5) %top, i32 %index
      store volatile i32 %x, ptr addrspace(5) %at
      %below = getelementptr i32, ptr addrspace(5) %frame, i32 %index
      %same = getelementptr i32, ptr addrspace(5) %below, i32 2999
      %r = load volatile i32, ptr addrspace(5) %same`,
    result: (x) => x,
  },
  "recursion has a different depth in each lane": {
    globals: `define internal i32 @down(i32 %n, i32 %x) noinline {
        %isLast = icmp eq i32 %n, 0
        br i1 %isLast, label %stop, label %go
      stop:
        ret i32 %x
      go:
        %less = sub i32 %n, 1
        %below = call i32 @down(i32 %less, i32 %x)
        %r = mul i32 %below, %n
        ret i32 %r }`,
    body: `%n = and i32 %id, 3
      %r = call i32 @down(i32 %n, i32 %x)`,
    result: (x, id) => Math.imul(x, [1, 1, 2, 6][id & 3]),
  },
  "a callee changes only its own copy of a byval argument": {
    globals: `define internal i32 @change(ptr addrspace(5) byval([3 x i32]) %p) noinline {
      %at = getelementptr i32, ptr addrspace(5) %p, i32 2
      %old = load i32, ptr addrspace(5) %at
      store volatile i32 0, ptr addrspace(5) %at
      ret i32 %old }`,
    body: `%p = alloca [3 x i32], addrspace(5)
      %at = getelementptr i32, ptr addrspace(5) %p, i32 2
      store i32 %x, ptr addrspace(5) %at
      %old = call i32 @change(ptr addrspace(5) byval([3 x i32]) %p)
      %kept = load i32, ptr addrspace(5) %at
      %r = add i32 %old, %kept`,
    result: (x) => 2 * x,
  },
  "a tail call swaps arguments on the stack, and returns more than registers hold": {
    globals: `define internal fastcc <40 x i32> @inner(<40 x i32> %a, <40 x i32> %b) noinline {
        %r = sub <40 x i32> %a, %b
        ret <40 x i32> %r }
      define internal fastcc <40 x i32> @outer(<40 x i32> %a, <40 x i32> %b) noinline {
        %r = tail call fastcc <40 x i32> @inner(<40 x i32> %b, <40 x i32> %a)
        ret <40 x i32> %r }`,
    body: `%a = insertelement <40 x i32> zeroinitializer, i32 %x, i32 39
      %b = insertelement <40 x i32> zeroinitializer, i32 %id, i32 39
      %c = call fastcc <40 x i32> @outer(<40 x i32> %a, <40 x i32> %b)
      %r = extractelement <40 x i32> %c, i32 39`,
    result: (x, id) => id - x,
  },
  "a divergent call through a table reaches LDS and the work-item's id": {
    globals: `@own = internal addrspace(3) global [${COUNT} x i32] poison
      @table = addrspace(4) constant [2 x ptr] [ptr @read, ptr @seven]
      define internal i32 @seven() { ret i32 7 }
      define internal i32 @read() {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %at = getelementptr i32, ptr addrspace(3) @own, i32 %id
        %r = load i32, ptr addrspace(3) %at
        ret i32 %r }`,
    body: `%mine = getelementptr i32, ptr addrspace(3) @own, i32 %id
      store i32 %x, ptr addrspace(3) %mine
      %n = and i32 %x, 1
      %at = getelementptr ptr, ptr addrspace(4) @table, i32 %n
      %callee = load ptr, ptr addrspace(4) %at
      %r = call i32 %callee()`,
    result: (x) => (x & 1 ? 7 : x),
  },
  "empty types take no room": {
    globals: `define internal { {}, i32 } @wrap([0 x i32] %nothing, i32 %x) noinline {
      %r = insertvalue { {}, i32 } poison, i32 %x, 1
      ret { {}, i32 } %r }`,
    body: `%none = alloca {}, addrspace(5)
      store {} zeroinitializer, ptr addrspace(5) %none
      %nothing = load [0 x i32], ptr addrspace(1) %src
      %pair = call { {}, i32 } @wrap([0 x i32] %nothing, i32 %x)
      %r = extractvalue { {}, i32 } %pair, 1`,
    result: (x) => x,
  },
  "a long vector of bytes takes a divergent index": {
    body: `%n = and i32 %x, 127
      %changed = insertelement <128 x i8> splat (i8 2), i8 9, i32 %n
      %byte = extractelement <128 x i8> %changed, i32 %id
      %r = zext i8 %byte to i32`,
    result: (x, id) => ((x & 127) === id ? 9 : 2),
  },
  "the lanes of a loaded vector need not start at bytes": {
    body: `%lanes = load <8 x i23>, ptr addrspace(1) %in, align 4
      %n = and i32 %id, 7
      %lane = extractelement <8 x i23> %lanes, i32 %n
      %r = zext i23 %lane to i32`,
    result: (_, id) =>
      low(
        (inputs.reduceRight((all, word) => (all << 32n) | BigInt(word >>> 0), 0n) >> BigInt(23 * (id & 7))) & 0x7fffffn,
      ),
  },
  "a signalling NaN that is multiplied by one still loses to a number": {
    body: `%bits = or i32 %id, 2139095041
      %nan = bitcast i32 %bits to float
      %pair = insertelement <2 x float> zeroinitializer, float %nan, i32 0
      %same = fmul <2 x float> %pair, splat (float 1.0)
      %larger = call <2 x float> @llvm.maxnum(<2 x float> %same, <2 x float> splat (float 3.0))
      %first = extractelement <2 x float> %larger, i32 0
      %r = fptosi float %first to i32`,
    result: () => 3,
  },
  "a ballot is taken again under a branch": {
    body: `%inFirstWave = icmp ult i32 %id, 8
      %all = call i64 @llvm.amdgcn.ballot.i64(i1 %inFirstWave)
      %isOdd = trunc i32 %id to i1
      br i1 %isOdd, label %odd, label %done
    odd:
      %some = call i64 @llvm.amdgcn.ballot.i64(i1 %inFirstWave)
      br label %done
    done:
      %mask = phi i64 [ %all, %entry ], [ %some, %odd ]
      %word = trunc i64 %mask to i32
      %r = select i1 %inFirstWave, i32 %word, i32 0`,
    result: (_, id) => (id >= 8 ? 0 : id & 1 ? 0xaa : 0xff),
  },
  "quadruple precision is moved without arithmetic": {
    body: `%bits = sext i32 %x to i128
      %a = bitcast i128 %bits to fp128
      %isOdd = trunc i32 %id to i1
      %chosen = select i1 %isOdd, fp128 0xL00000000000000004000000000000000, fp128 %a
      %words = bitcast fp128 %chosen to <4 x i32>
      %r = extractelement <4 x i32> %words, i32 3`,
    result: (x, id) => (id & 1 ? 0x40000000 : x >> 31),
  },
  "masked accesses touch only their lanes": {
    body: `%isOdd = trunc i32 %x to i1
      %mask = insertelement <2 x i1> zeroinitializer, i1 %isOdd, i32 0
      %pair = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) %src, i32 4, <2 x i1> %mask, <2 x i32> splat (i32 3))
      %r = call i32 @llvm.vector.reduce.add(<2 x i32> %pair)`,
    result: (x) => (x & 1 ? x + 3 : 6),
  },
  "a masked scatter stores only its lanes": {
    body: `%isOdd = trunc i32 %x to i1
      %mask = insertelement <2 x i1> zeroinitializer, i1 %isOdd, i32 1
      %pointers = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %src, i32 1
      call void @llvm.masked.scatter.v2i32.v2p1(<2 x i32> <i32 4, i32 5>, <2 x ptr addrspace(1)> align 4 %pointers, <2 x i1> %mask)
      %r = load i32, ptr addrspace(1) %src`,
    result: (x) => (x & 1 ? 5 : x),
  },
  "modf keeps the sign in both parts": {
    body: `%small = srem i32 %x, 1000
      %whole = sitofp i32 %small to float
      %a = fmul float %whole, 0.25
      %parts = call { float, float } @llvm.modf.f32(float %a)
      %fraction = extractvalue { float, float } %parts, 0
      %r = bitcast float %fraction to i32`,
    result: (x) => new Int32Array(Float32Array.of((((x % 1000) | 0) / 4) % 1).buffer)[0],
  },
};

const PROCESSORS = ["gfx803", "gfx90a", "gfx1030", "gfx942", "gfx1100", "gfx900", "gfx1200"];

test.each(Object.entries(CASES).map(([name, snippet], index) => [name, snippet, index] as const))(
  "%s",
  (_, snippet, index) => {
    for (const [step, optLevel] of [2, 0].entries()) {
      const cpu = PROCESSORS[(index + 2 * step) % PROCESSORS.length];
      expect(resultsOf(snippet, inputs, { cpu, optLevel }), cpu).toEqual(inputs.map(snippet.result));
    }
  },
);

const QUADRUPLE = "%a = load fp128, ptr addrspace(1) %in\n";

test.each([
  [`${QUADRUPLE}%b = fmul fp128 %a, %a\nstore fp128 %b, ptr addrspace(1) %in`, /fp128/, "gfx900"],
  [`${QUADRUPLE}%b = fcmp olt fp128 %a, %a\nstore i1 %b, ptr addrspace(1) %in`, /fp128/, "gfx900"],
  [`${QUADRUPLE}%b = fptrunc fp128 %a to float\nstore float %b, ptr addrspace(1) %in`, /fp128/, "gfx900"],
  ["%a = sitofp i32 %x to x86_fp80\nstore x86_fp80 %a, ptr addrspace(1) %in", /x86_fp80/, "gfx900"],
  ["%slot = alloca i32, addrspace(0)\nstore volatile i32 %x, ptr %slot", /alloca/, "gfx942"],
  ["%p = load ptr, ptr addrspace(1) %in\nstore i32 %x, ptr %p", /flat/, "gfx600"],
  [
    "%a = sitofp i32 %x to double\n%b = call double @llvm.sin(double %a)\nstore double %b, ptr addrspace(1) %in",
    /sin/,
    "gfx900",
  ],
  [
    "%a = sitofp i32 %x to float\n%b = call float @llvm.atan(float %a)\nstore float %b, ptr addrspace(1) %in",
    /atan/,
    "gfx900",
  ],
  ["%a = zext i32 %x to i128\natomicrmw add ptr addrspace(1) %in, i128 %a monotonic", /atomic/, "gfx900"],
])("refuses %s", (body, cause, cpu) => {
  const attempt = () => resultsOf({ body: `${body}\n%r = add i32 %x, 0` }, inputs, { cpu });
  expect(attempt).toThrow(WavesmithError);
  expect(attempt).toThrow(cause);
});
