; An LS stage: fetches a vertex and leaves it in LDS for the hull stage.
define amdgpu_ls void @main(<4 x i32> inreg %vertices, i32 inreg %layout, i32 %vertex, i32 %relative) {
  %position = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %vertices, i32 %vertex, i32 0, i32 0, i32 0)
  %stride = and i32 %layout, 112
  %slot = and i32 %relative, 255
  %offset = mul i32 %slot, %stride
  %record = inttoptr i32 %offset to ptr addrspace(3)
  store <4 x float> %position, ptr addrspace(3) %record, align 4
  %tail = getelementptr inbounds i32, ptr addrspace(3) %record, i32 6
  store i32 %vertex, ptr addrspace(3) %tail
  ret void
}
