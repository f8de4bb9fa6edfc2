; C = A * B for n x n matrices, where n is a multiple of 4, up to 64.
; Work-item (x, y) makes four neighbouring elements of row y.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @matmul(
    ptr addrspace(1) noalias %c, ptr addrspace(1) noalias %a,
    ptr addrspace(1) noalias %b, i32 %n) {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %left = shl i32 %x, 2
  %top = mul i32 %y, %n
  %column = zext i32 %left to i64
  %row = zext i32 %top to i64
  %width = zext i32 %n to i64
  %a.row = getelementptr float, ptr addrspace(1) %a, i64 %row
  %b.column = getelementptr float, ptr addrspace(1) %b, i64 %column
  br label %loop

loop:
  %k = phi i32 [ 0, %entry ], [ %k.next, %loop ]
  %a.at = phi ptr addrspace(1) [ %a.row, %entry ], [ %a.next, %loop ]
  %b0.at = phi ptr addrspace(1) [ %b.column, %entry ], [ %b4.at, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %sum3, %loop ]
  %a.next = getelementptr float, ptr addrspace(1) %a.at, i64 4
  %b1.at = getelementptr float, ptr addrspace(1) %b0.at, i64 %width
  %b2.at = getelementptr float, ptr addrspace(1) %b1.at, i64 %width
  %b3.at = getelementptr float, ptr addrspace(1) %b2.at, i64 %width
  %b4.at = getelementptr float, ptr addrspace(1) %b3.at, i64 %width
  %as = load <4 x float>, ptr addrspace(1) %a.at, align 16
  %b0 = load <4 x float>, ptr addrspace(1) %b0.at, align 16
  %b1 = load <4 x float>, ptr addrspace(1) %b1.at, align 16
  %b2 = load <4 x float>, ptr addrspace(1) %b2.at, align 16
  %b3 = load <4 x float>, ptr addrspace(1) %b3.at, align 16
  %a0 = shufflevector <4 x float> %as, <4 x float> poison, <4 x i32> zeroinitializer
  %a1 = shufflevector <4 x float> %as, <4 x float> poison, <4 x i32> <i32 1, i32 1, i32 1, i32 1>
  %a2 = shufflevector <4 x float> %as, <4 x float> poison, <4 x i32> <i32 2, i32 2, i32 2, i32 2>
  %a3 = shufflevector <4 x float> %as, <4 x float> poison, <4 x i32> <i32 3, i32 3, i32 3, i32 3>
  %sum0 = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a0, <4 x float> %b0, <4 x float> %sum)
  %sum1 = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a1, <4 x float> %b1, <4 x float> %sum0)
  %sum2 = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a2, <4 x float> %b2, <4 x float> %sum1)
  %sum3 = call <4 x float> @llvm.fmuladd.v4f32(<4 x float> %a3, <4 x float> %b3, <4 x float> %sum2)
  %k.next = add nuw nsw i32 %k, 4
  %more = icmp ult i32 %k.next, %n
  br i1 %more, label %loop, label %exit

exit:
  %place = add nuw nsw i64 %row, %column
  %c.at = getelementptr float, ptr addrspace(1) %c, i64 %place
  store <4 x float> %sum3, ptr addrspace(1) %c.at, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workitem.id.y()
declare <4 x float> @llvm.fmuladd.v4f32(<4 x float>, <4 x float>, <4 x float>)
