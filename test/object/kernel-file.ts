/** A kernel as a person would write it. */
export const KERNEL_FILE = `// Stores a word from a table.
  .amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
  .globl fill
  .p2align 8
  .type fill,@function
fill:
  s_load_b64 s[0:1], s[0:1], 0
  s_getpc_b64 s[2:3]
  s_add_u32 s2, s2, pointer@gotpcrel32@lo+4
  s_addc_u32 s3, s3, pointer@gotpcrel32@hi+12
.Lagain:
  v_mov_b32 v9, 0 ; the address
  s_cbranch_scc1 .Lagain
  s_endpgm
  .size fill, . - fill

  .data
  .globl pointer
  .p2align 3
pointer: .quad table + 4

  .rodata
table: .long 10, 20
  .p2align 6
  .amdhsa_kernel fill
    .amdhsa_kernarg_size 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
    .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
  .end_amdhsa_kernel

  .amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: fill
    .symbol: fill.kd
    .args:
      - { .name: n, .offset: 0, .size: 8, .value_kind: global_buffer }
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 8
    .max_flat_workgroup_size: 256
    .sgpr_count: 4
    .vgpr_count: 10
    .wavefront_size: 32
...
  .end_amdgpu_metadata
`;
