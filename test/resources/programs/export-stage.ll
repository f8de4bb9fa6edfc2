; An ES stage: fetches a vertex, scales it by a constant and writes it to the geometry stage's ring.
define amdgpu_es void @main(ptr addrspace(6) inreg %table, i32 inreg %baseVertex, i32 inreg %ringOffset, i32 %vertex) {
  %vertices = load <4 x i32>, ptr addrspace(6) %table, align 16
  %second = getelementptr inbounds <4 x i32>, ptr addrspace(6) %table, i32 1
  %constants = load <4 x i32>, ptr addrspace(6) %second, align 16
  %third = getelementptr inbounds <4 x i32>, ptr addrspace(6) %table, i32 2
  %ring = load <4 x i32>, ptr addrspace(6) %third, align 16
  %index = add i32 %vertex, %baseVertex
  %position = call <3 x float> @llvm.amdgcn.struct.tbuffer.load.v3f32(<4 x i32> %vertices, i32 %index, i32 12, i32 0, i32 78, i32 0)
  %scale = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %constants, i32 2052, i32 0)
  %x = extractelement <3 x float> %position, i32 0
  %z = extractelement <3 x float> %position, i32 2
  %scaled = fmul float %x, %scale
  call void @llvm.amdgcn.raw.buffer.store.f32(float %scaled, <4 x i32> %ring, i32 0, i32 %ringOffset, i32 11)
  call void @llvm.amdgcn.raw.buffer.store.f32(float %z, <4 x i32> %ring, i32 4, i32 %ringOffset, i32 11)
  ret void
}
