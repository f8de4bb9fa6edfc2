; Atomics, lanes, inline assembly and a switch. After a change: llvm-as-22 effects.ll
target triple = "amdgcn-amd-amdhsa"

define i32 @effects(ptr addrspace(1) %p, ptr addrspace(3) %lds, ptr %callee, i32 %x, float %f, double %d) {
entry:
  %old = atomicrmw fadd ptr addrspace(1) %p, float %f syncscope("agent") acq_rel, align 4
  %swap = cmpxchg ptr addrspace(3) %lds, i32 %x, i32 1 syncscope("workgroup") seq_cst monotonic, align 4
  %won = extractvalue { i32, i1 } %swap, 1
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %won)
  %count = call i64 @llvm.ctpop.i64(i64 %mask)
  switch i64 %count, label %done [ i64 0, label %lanes
                                   i64 3, label %maths ]
lanes:
  %first = call i32 @llvm.amdgcn.readlane.i32(i32 %x, i32 5)
  %moved = call i32 @llvm.amdgcn.ds.swizzle(i32 %first, i32 31)
  %copied = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s,~{v7}"(i32 %moved)
  call void @llvm.amdgcn.s.sleep(i32 2)
  fence syncscope("agent") release
  br label %done
maths:
  %root = call double @llvm.sqrt.f64(double %d)
  %narrow = fptrunc double %root to float
  %ratio = fdiv float %narrow, %old, !fpmath !{float 2.5}
  %scaled = call float @llvm.ldexp.f32.i32(float %ratio, i32 %x)
  %odd = call i1 @llvm.is.fpclass.f32(float %scaled, i32 519)
  %called = tail call i32 %callee(i1 %odd)
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %copied, %lanes ], [ %called, %maths ]
  %turned = call i32 @llvm.fshl.i32(i32 %result, i32 %x, i32 9)
  ret i32 %turned
}
