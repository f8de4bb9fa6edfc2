; Ray tests with each size of node and of direction; the last has a descriptor for each lane.
define amdgpu_cs <4 x float> @main(<4 x i32> inreg %tree, i64 %node, float %extent, <3 x float> %origin, <3 x float> %along, <3 x float> %inverse) {
  %short = trunc i64 %node to i32
  %halfAlong = fptrunc <3 x float> %along to <3 x half>
  %halfInverse = fptrunc <3 x float> %inverse to <3 x half>
  %a = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i32.v3f32(i32 %short, float %extent, <3 x float> %origin, <3 x float> %along, <3 x float> %inverse, <4 x i32> %tree)
  %b = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i64.v3f32(i64 %node, float %extent, <3 x float> %along, <3 x float> %origin, <3 x float> %inverse, <4 x i32> %tree)
  %c = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i32.v3f16(i32 %short, float %extent, <3 x float> %origin, <3 x half> %halfAlong, <3 x half> %halfInverse, <4 x i32> %tree)
  %level = and i32 %short, 3
  %own = insertelement <4 x i32> %tree, i32 %level, i32 1
  %d = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i64.v3f16(i64 %node, float %extent, <3 x float> %origin, <3 x half> %halfInverse, <3 x half> %halfAlong, <4 x i32> %own)
  %ab = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 poison, i32 poison>
  %cd = shufflevector <4 x i32> %c, <4 x i32> %d, <4 x i32> <i32 2, i32 7, i32 poison, i32 poison>
  %all = shufflevector <4 x i32> %ab, <4 x i32> %cd, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  %result = bitcast <4 x i32> %all to <4 x float>
  ret <4 x float> %result
}
