; Walks one of two buffers through a fat pointer, with loads, stores and atomics of several sizes.
define amdgpu_cs void @main(ptr addrspace(8) inreg %a, ptr addrspace(8) inreg %b, i32 inreg %choice) {
entry:
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %id = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %lane)
  %first = addrspacecast ptr addrspace(8) %a to ptr addrspace(7)
  %second = addrspacecast ptr addrspace(8) %b to ptr addrspace(7)
  %isFirst = trunc i32 %id to i1
  %source = select i1 %isFirst, ptr addrspace(7) %first, ptr addrspace(7) %second
  %start = getelementptr [8 x i32], ptr addrspace(7) %source, i32 %id
  br label %loop

loop:
  %p = phi ptr addrspace(7) [ %start, %entry ], [ %next, %loop ]
  %turn = phi i32 [ %choice, %entry ], [ %turns, %loop ]
  %words = load <3 x i32>, ptr addrspace(7) %p, align 4
  %far = getelementptr i8, ptr addrspace(7) %p, i32 40000
  store <3 x i32> %words, ptr addrspace(7) %far, align 4
  %odd = getelementptr i8, ptr addrspace(7) %p, i32 13
  %byte = load i8, ptr addrspace(7) %odd
  %wide = sext i8 %byte to i64
  %counter = getelementptr i64, ptr addrspace(7) %p, i32 2
  %old = atomicrmw add ptr addrspace(7) %counter, i64 %wide monotonic
  %seen = trunc i64 %old to i32
  %flag = getelementptr i32, ptr addrspace(7) %p, i32 7
  %swap = cmpxchg ptr addrspace(7) %flag, i32 1, i32 %seen acq_rel monotonic
  %next = getelementptr [8 x i32], ptr addrspace(7) %p, i32 64
  %turns = add i32 %turn, 1
  %left = and i32 %turns, 3
  %more = icmp ne i32 %left, 0
  br i1 %more, label %loop, label %done

done:
  ret void
}
