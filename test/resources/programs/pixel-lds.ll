; A pixel shader that interpolates from LDS, as processors do up to GFX10.
define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, i32 inreg %primitive, <2 x float> %position) {
entry:
  %i = extractelement <2 x float> %position, i32 0
  %j = extractelement <2 x float> %position, i32 1
  %u1 = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 1, i32 %primitive)
  %u = call float @llvm.amdgcn.interp.p2(float %u1, float %j, i32 0, i32 1, i32 %primitive)
  %v1 = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 1, i32 %primitive)
  %v = call float @llvm.amdgcn.interp.p2(float %v1, float %j, i32 1, i32 1, i32 %primitive)
  %flat = call float @llvm.amdgcn.interp.mov(i32 2, i32 3, i32 0, i32 %primitive)
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %red = extractelement <4 x float> %texel, i32 0
  %alpha = extractelement <4 x float> %texel, i32 3
  %pixel = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %slot = shl i32 %pixel, 3
  %at = add i32 %slot, 4100
  call void @llvm.amdgcn.raw.buffer.store.f32(float %red, <4 x i32> %buffer, i32 %at, i32 0, i32 0)
  %column = urem i32 %pixel, 5
  %stays = icmp ne i32 %column, 0
  call void @llvm.amdgcn.wqm.demote(i1 %stays)
  %quad = and i32 %pixel, 4
  %isNear = icmp eq i32 %quad, 0
  br i1 %isNear, label %dependent, label %shade

dependent:
  %second = call float @llvm.amdgcn.image.sample.b.2d.f32.f32.f32(i32 2, float 0.5, float %red, float %alpha, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  br label %shade

shade:
  %green = phi float [ %second, %dependent ], [ %alpha, %entry ]
  %four = call <4 x float> @llvm.amdgcn.image.gather4.c.lz.o.2d.v4f32.f32(i32 1, i32 258, float %alpha, float %v, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %blue = extractelement <4 x float> %four, i32 2
  %lives = icmp ne i32 %column, 3
  call void @llvm.amdgcn.kill(i1 %lives)
  %count = call i32 @llvm.amdgcn.image.atomic.add.2d.i32.i32(i32 1, i32 %pixel, i32 %column, <8 x i32> %image, i32 0, i32 0)
  call void @llvm.amdgcn.exp.f32(i32 8, i32 1, float %flat, float poison, float poison, float poison, i1 false, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %red, float %green, float %blue, float %alpha, i1 true, i1 true)
  ret void
}
