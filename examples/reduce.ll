; Sums the squares of 0, 1, 2, ... Each workgroup of 256 adds up its share in LDS,
; halving the work at each barrier, and then adds it to the total atomically.
target triple = "amdgcn-amd-amdhsa"

@partial = internal addrspace(3) global [256 x i32] poison, align 4

define amdgpu_kernel void @reduce(ptr addrspace(1) %total) "amdgpu-flat-work-group-size"="256,256" {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %i = add i32 %first, %item
  %square = mul i32 %i, %i
  %mine = getelementptr inbounds i32, ptr addrspace(3) @partial, i32 %item
  store i32 %square, ptr addrspace(3) %mine
  br label %round

round:
  %stride = phi i32 [ 128, %entry ], [ %halved, %next ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %takes.part = icmp ult i32 %item, %stride
  br i1 %takes.part, label %add, label %next

add:
  %other = getelementptr inbounds i32, ptr addrspace(3) %mine, i32 %stride
  %a = load i32, ptr addrspace(3) %mine
  %b = load i32, ptr addrspace(3) %other
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(3) %mine
  br label %next

next:
  %halved = lshr i32 %stride, 1
  %is.last = icmp eq i32 %halved, 0
  br i1 %is.last, label %summed, label %round

summed:
  %is.leader = icmp eq i32 %item, 0
  br i1 %is.leader, label %publish, label %exit

publish:
  %share = load i32, ptr addrspace(3) @partial
  %old = atomicrmw add ptr addrspace(1) %total, i32 %share syncscope("agent") monotonic
  br label %exit

exit:
  ret void
}

declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
