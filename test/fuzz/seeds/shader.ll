; Buffers, images, interpolation and a result in registers. After a change: llvm-as-19 shader.ll
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps { i32, float } @shader(ptr addrspace(6) inreg %table, <4 x i32> inreg %buffer, i32 inreg %base, <2 x i32> %at, float %f) #0 {
  %image = load <8 x i32>, ptr addrspace(6) %table, align 32
  %x = extractelement <2 x i32> %at, i32 0
  %uniform = call i32 @llvm.amdgcn.s.buffer.load.i32(<4 x i32> %buffer, i32 16, i32 0)
  %data = call <2 x float> @llvm.amdgcn.struct.buffer.load.v2f32(<4 x i32> %buffer, i32 %x, i32 8, i32 %base, i32 1)
  %texel = call { <4 x float>, i32 } @llvm.amdgcn.image.load.2d.sl_v4f32i32s.i32(i32 15, i32 %x, i32 %uniform, <8 x i32> %image, i32 1, i32 0)
  %colour = extractvalue { <4 x float>, i32 } %texel, 0
  %old = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %x, <4 x i32> %buffer, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.1d.v4f32.i32(<4 x float> %colour, i32 15, i32 %old, <8 x i32> %image, i32 0, i32 0)
  %first = extractelement <2 x float> %data, i32 1
  %keep = fcmp ogt float %first, %f
  call void @llvm.amdgcn.kill(i1 %keep)
  %whole = call float @llvm.amdgcn.wqm.f32(float %first)
  %packed = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %whole, float %f)
  %bits = bitcast <2 x half> %packed to float
  call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %bits, float %f, float poison, float poison, i1 true, i1 true)
  %r = insertvalue { i32, float } poison, i32 %uniform, 0
  %s = insertvalue { i32, float } %r, float %whole, 1
  ret { i32, float } %s
}

attributes #0 = { "InitialPSInputAddr"="3" "amdgpu-32bit-address-high-bits"="0xffff8000" }
