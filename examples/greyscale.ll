; A pixel shader: samples a texture, and writes its brightness to the first render target.
; Sampling takes derivatives across each quad of pixels, so the shader starts in whole-quad mode.
target triple = "amdgcn--amdpal"

define amdgpu_ps void @greyscale(<8 x i32> inreg %texture, <4 x i32> inreg %sampler, float %u, float %v) {
  %s = fmul float %u, 2.0
  %t = fmul float %v, 2.0
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(
      i32 15, float %s, float %t, <8 x i32> %texture, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %red = extractelement <4 x float> %texel, i32 0
  %green = extractelement <4 x float> %texel, i32 1
  %blue = extractelement <4 x float> %texel, i32 2
  %alpha = extractelement <4 x float> %texel, i32 3
  %r = fmul contract float %red, 0.25
  %g = fmul contract float %green, 0.625
  %b = fmul contract float %blue, 0.125
  %rg = fadd contract float %r, %g
  %grey = fadd contract float %rg, %b
  call void @llvm.amdgcn.exp.f32(
      i32 0, i32 15, float %grey, float %grey, float %grey, float %alpha, i1 true, i1 true)
  ret void
}

declare <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32, float, float, <8 x i32>, <4 x i32>, i1, i32, i32)
declare void @llvm.amdgcn.exp.f32(i32, i32, float, float, float, float, i1, i1)
