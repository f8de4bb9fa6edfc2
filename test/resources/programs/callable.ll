; Functions with the graphics calling convention, one of which keeps values across its calls of the other.
define hidden amdgpu_gfx <2 x float> @fetch(<4 x i32> inreg %buffer, i32 inreg %base, i32 %offset, half %weight) noinline {
  %pair = call <2 x float> @llvm.amdgcn.raw.buffer.load.v2f32(<4 x i32> %buffer, i32 %offset, i32 %base, i32 0)
  %wide = fpext half %weight to float
  %result = insertelement <2 x float> %pair, float %wide, i32 0
  ret <2 x float> %result
}

define amdgpu_gfx float @main(<4 x i32> inreg %buffer, i32 inreg %base, i32 %index, float %bias) {
  %offset = shl i32 %index, 3
  %aligned = shl i32 %base, 2
  %first = call amdgpu_gfx <2 x float> @fetch(<4 x i32> inreg %buffer, i32 inreg %aligned, i32 %offset, half 1.5)
  %second = call amdgpu_gfx <2 x float> @fetch(<4 x i32> inreg %buffer, i32 inreg 64, i32 %offset, half -2.0)
  %sum = fadd <2 x float> %first, %second
  call void @llvm.amdgcn.raw.buffer.store.v2f32(<2 x float> %sum, <4 x i32> %buffer, i32 %offset, i32 %aligned, i32 0)
  %y = extractelement <2 x float> %sum, i32 1
  %result = fmul float %y, %bias
  ret float %result
}
