; Variables, calls, attributes and metadata. After a change: llvm-as-19 module.ll
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [64 x i32] poison, align 16
@rest = external addrspace(3) global [0 x float], align 4
@table = protected addrspace(4) constant { i16, [2 x float] } { i16 7, [2 x float] [float 1.0, float 2.0] }, align 8
@link = protected addrspace(1) global ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 4), section ".data.link"
@other = hidden alias i64, ptr addrspace(1) @link

define internal { i64, half } @pair(i64 inreg %a, half %h, ptr addrspace(5) byval([2 x i32]) %copy) #1 {
  %x = load i64, ptr addrspace(5) %copy, align 4
  %q = udiv i64 %a, %x
  %r = insertvalue { i64, half } poison, i64 %q, 0
  %s = insertvalue { i64, half } %r, half %h, 1
  ret { i64, half } %s
}

define amdgpu_kernel void @main(ptr addrspace(1) noalias align 16 %out, i8 zeroext %n, <3 x i16> %v, ptr addrspace(4) byref(i64) align 8 %in) #0 !reqd_work_group_size !0 {
  %slot = alloca [2 x i32], align 8, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.y(), !range !1
  %at = getelementptr inbounds [64 x i32], ptr addrspace(3) @tile, i32 0, i32 %id
  call void @llvm.memcpy.p5.p3.i32(ptr addrspace(5) align 4 %slot, ptr addrspace(3) %at, i32 8, i1 false)
  %a = load i64, ptr addrspace(4) %in, align 8, !invariant.load !{}
  %h = uitofp i8 %n to half
  %p = call { i64, half } @pair(i64 inreg %a, half %h, ptr addrspace(5) byval([2 x i32]) %slot)
  store { i64, half } %p, ptr addrspace(1) %out, align 2
  %lane = extractelement <3 x i16> %v, i32 %id
  store i16 %lane, ptr addrspace(3) @rest
  store ptr addrspace(1) %out, ptr addrspace(1) @other
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" "amdgpu-waves-per-eu"="2,4" "amdgpu-implicitarg-num-bytes"="56" "amdgpu-max-num-workgroups"="8,1,1" "amdgpu-lds-size"="16" }
attributes #1 = { noinline "amdgpu-num-vgpr"="40" "amdgpu-num-sgpr"="64" "denormal-fp-math-f32"="preserve-sign,ieee" alignstack=8 }

!llvm.module.flags = !{!2}
!opencl.ocl.version = !{!1}
!0 = !{i32 8, i32 8, i32 1}
!1 = !{i32 0, i32 8}
!2 = !{i32 1, !"amdhsa_code_object_version", i32 500}
