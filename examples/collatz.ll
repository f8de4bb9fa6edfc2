; Counts the steps of n -> n / 2 or 3n + 1 that take each number to 1.
; Lanes leave the loop at different times, so its branches become arithmetic on EXEC.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @collatz(ptr addrspace(1) %numbers) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr inbounds i32, ptr addrspace(1) %numbers, i32 %item
  %start = load i32, ptr addrspace(1) %at
  %is.done = icmp ule i32 %start, 1
  br i1 %is.done, label %exit, label %step

step:
  %n = phi i32 [ %start, %entry ], [ %next, %step ]
  %count = phi i32 [ 0, %entry ], [ %counted, %step ]
  %half = lshr i32 %n, 1
  %triple = mul i32 %n, 3
  %grown = add i32 %triple, 1
  %low = and i32 %n, 1
  %is.even = icmp eq i32 %low, 0
  %next = select i1 %is.even, i32 %half, i32 %grown
  %counted = add i32 %count, 1
  %is.one = icmp eq i32 %next, 1
  br i1 %is.one, label %exit, label %step

exit:
  %steps = phi i32 [ 0, %entry ], [ %counted, %step ]
  store i32 %steps, ptr addrspace(1) %at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
