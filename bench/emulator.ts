/**
 * Measures the emulator's lane-operations a second, warm, and what it takes to start a small kernel.
 *
 *     npm run build && npx tsx bench/emulator.ts
 */
import type * as Library from "../src/index.ts";

const { assemble, run } = (await import(new URL("../dist/index.js", import.meta.url).href)) as typeof Library;

const ITERATIONS = 2000;

/** Loop bodies. v1 is an offset in the buffer s[4:5] and in LDS. */
const LOOPS = {
  integer: "v_add_nc_u32 v2, v2, v3; v_xor_b32 v3, v2, v3; v_alignbit_b32 v4, v3, v3, 7; v_mul_lo_u32 v2, v4, v2",
  float: "v_fma_f32 v2, v2, 0.5, v3; v_mul_f32 v4, v2, v3; v_add_f32 v5, v4, v2; v_max_f32 v6, v5, v4",
  memory: `global_load_b32 v2, v1, s[4:5]; ds_store_b32 v1, v3; ds_load_b32 v4, v1; s_waitcnt 0
    global_store_b32 v1, v4, s[4:5]`,
  mixed: `global_load_b32 v2, v1, s[4:5]; v_add_nc_u32 v7, s6, v0; v_and_b32 v7, 15, v7; v_cvt_f32_u32 v4, v7
    v_cmp_lt_f32 vcc, 2.0, v4; s_waitcnt vmcnt(0); v_fma_f32 v5, v2, v4, v3; v_cndmask_b32 v5, v3, v5, vcc
    v_mul_f32 v6, 0.5, v5; v_lshl_add_u32 v8, v7, 2, v1; v_add_f32 v9, v6, v9; s_add_u32 s7, s7, s6`,
};

function kernel(loop: string, iterations: number): Uint8Array {
  const source = `.globl k; .p2align 8; .type k,@function; k:
    s_load_b64 s[4:5], s[0:1], 0; v_lshlrev_b32 v1, 2, v0; v_cvt_f32_u32 v3, v0; v_mov_b32 v2, 0; v_mov_b32 v9, 0
    s_movk_i32 s6, ${iterations}; s_waitcnt 0
    again: ${loop}; ${loop}; s_sub_u32 s6, s6, 1; s_cmp_lg_u32 s6, 0; s_cbranch_scc1 again; s_endpgm
    .rodata; .p2align 6; .amdhsa_kernel k; .amdhsa_next_free_vgpr 16; .amdhsa_next_free_sgpr 16
    .amdhsa_user_sgpr_kernarg_segment_ptr 1; .end_amdhsa_kernel`;
  return assemble(source.replaceAll(";", "\n"), {
    triple: "amdgcn-amd-amdhsa",
    cpu: "gfx1100",
    features: "+wavefrontsize64",
  }).code;
}

const launch: Library.Launch = { block: [256], lds: 1024, args: [{ buffer: new Float32Array(256).fill(1.5) }] };

/** The least processor time of several runs, in seconds. */
function time(work: () => void): number {
  const times = Array.from({ length: 5 }, () => {
    const start = process.cpuUsage();
    work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1e6;
  });
  return Math.min(...times);
}

// Every loop runs before any is timed, so that no call site has seen only one operation.
const objects = Object.entries(LOOPS).map(([name, loop]) => {
  const object = kernel(loop, ITERATIONS);
  return { name, object, operations: run(object, launch).statistics.laneOperations };
});
for (const { name, object, operations } of objects) {
  console.log(
    `${name.padEnd(8)} ${(operations / time(() => run(object, launch)) / 1e6).toFixed(0)} million lane-operations a second`,
  );
}

const small = kernel(LOOPS.mixed, 1);
const seconds = time(() => {
  for (let i = 0; i < 200; i++) run(small, launch);
});
console.log(`${(seconds * 5).toFixed(2)} ms to load, decode and run a kernel of 35 instructions`);
