; The module of the self-check. Each kernel has one thing that decides an image or a property, in the form that the SYCL
; front end gives it. It is text so that each toolchain turns it into its own bitcode.

target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"

; Grouping: the first two share an image under the default split, and each other one differs from them in one way.

define spir_kernel void @plain() #0 { ret void }
define spir_kernel void @plain_too() #0 { ret void }
define spir_kernel void @other_source() "sycl-module-id"="other.cpp" "sycl-optlevel"="2" { ret void }
define spir_kernel void @unoptimised() "sycl-module-id"="probe.cpp" "sycl-optlevel"="0" { ret void }
define spir_kernel void @large_grf() #0 "sycl-grf-size"="256" { ret void }
define spir_kernel void @needs_fp64() #0 !sycl_used_aspects !{!{!"fp64", i32 6}} { ret void }
define spir_kernel void @sub_group_size() #0 !intel_reqd_sub_group_size !{i32 16} { ret void }

define spir_kernel void @work_group_size() #0 !reqd_work_group_size !{i32 4, i32 2, i32 1} !work_group_num_dim !{i32 2} {
  ret void
}

define spir_kernel void @matrix() #0
    !sycl_joint_matrix !{!"matrix_type::fp32,use::accumulator,8,8"}
    !sycl_joint_matrix_mad !{!"matrix_type::fp16,matrix_type::fp16,matrix_type::fp32,matrix_type::fp32,8,16,8"} {
  ret void
}

; Arguments that the optimiser has removed, and the one that it adds for scratch memory.

define spir_kernel void @omits_arguments(i32 %kept) #0 !sycl_kernel_omit_args !{i1 true, i1 false, i1 true} { ret void }

define spir_kernel void @local_memory(ptr addrspace(3) "sycl-implicit-local-arg" %memory) #0 "sycl-work-group-static" {
  ret void
}

; Device globals, of both scopes.

%device_global = type { ptr addrspace(1), i32 }
%image_scope_global = type { i32 }
@counter = addrspace(1) global %device_global zeroinitializer "sycl-unique-id"="counter_id" "sycl-device-global-size"="4"
@private_counter = internal addrspace(1) global %image_scope_global zeroinitializer
    "sycl-unique-id"="private_counter_id" "sycl-device-global-size"="4" "sycl-device-image-scope"="true"

define spir_kernel void @globals() #0 {
  store ptr addrspace(1) @private_counter, ptr addrspace(1) @counter
  ret void
}

; Specialization constants: a scalar, and a structure with padding in the middle and at the end.

%padded = type { i8, i32, i8 }
@scalar_name = private addrspace(1) constant [7 x i8] c"scalar\00"
@padded_name = private addrspace(1) constant [7 x i8] c"padded\00"
@scalar_default = internal addrspace(1) constant { i32 } { i32 42 }
@padded_default = internal addrspace(1) constant { %padded } { %padded { i8 1, i32 2, i8 3 } }

declare spir_func i32 @_Z37__sycl_getScalar2020SpecConstantValueIiET_PKcPKvS4_(
    ptr addrspace(4), ptr addrspace(4), ptr addrspace(4))
declare spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI6paddedET_PKcPKvS5_(
    ptr addrspace(4) sret(%padded), ptr addrspace(4), ptr addrspace(4), ptr addrspace(4))

define spir_kernel void @constants(ptr addrspace(1) %out, ptr addrspace(1) %values) #0 {
  %buffer = addrspacecast ptr addrspace(1) %values to ptr addrspace(4)
  %place = addrspacecast ptr addrspace(1) %out to ptr addrspace(4)
  %scalar = call spir_func i32 @_Z37__sycl_getScalar2020SpecConstantValueIiET_PKcPKvS4_(
      ptr addrspace(4) addrspacecast (ptr addrspace(1) @scalar_name to ptr addrspace(4)),
      ptr addrspace(4) addrspacecast (ptr addrspace(1) @scalar_default to ptr addrspace(4)),
      ptr addrspace(4) %buffer)
  store i32 %scalar, ptr addrspace(1) %out
  call spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI6paddedET_PKcPKvS5_(
      ptr addrspace(4) sret(%padded) %place,
      ptr addrspace(4) addrspacecast (ptr addrspace(1) @padded_name to ptr addrspace(4)),
      ptr addrspace(4) addrspacecast (ptr addrspace(1) @padded_default to ptr addrspace(4)),
      ptr addrspace(4) %buffer)
  ret void
}

; Functions across images: one that is exported, one that is missing, and a virtual one.

define spir_func void @exported() "sycl-module-id"="library.cpp" "sycl-optlevel"="2" { ret void }
declare spir_func void @imported()

define spir_kernel void @calls_out() #0 {
  call spir_func void @exported()
  call spir_func void @imported()
  ret void
}

define spir_func void @virtual_function() #0 "indirectly-callable"="_ZTSv" { ret void }
define spir_kernel void @calls_virtual() #0 "calls-indirectly"="_ZTSv" { ret void }

; A failing assert.

declare spir_func void @__devicelib_assert_fail()

define spir_kernel void @asserts() #0 {
  call spir_func void @__devicelib_assert_fail()
  ret void
}

!sycl_registered_kernels = !{!0}
!0 = !{!{!"registered", !"plain"}}

attributes #0 = { "sycl-module-id"="probe.cpp" "sycl-optlevel"="2" }
