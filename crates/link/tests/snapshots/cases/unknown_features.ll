; What syclink does not know may be a feature of a new release. Only the images that have it are delegated.
;#Options: -split=kernel
define spir_kernel void @known(ptr addrspace(1) %p) "frame-pointer"="all" {
  store i32 1, ptr addrspace(1) %p, !annotation !{!"idle"}
  ret void
}

define spir_kernel void @attribute() "sycl-new-property"="1" {
  ret void
}

define spir_kernel void @parameter_attribute(i32 "new-property" %n) {
  ret void
}

define spir_kernel void @attachment() !new_mode !{i32 1} {
  ret void
}

define internal spir_func void @helper(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p, !new_hint !{}
  ret void
}

define spir_kernel void @attachment_in_callee(ptr addrspace(1) %p) {
  call spir_func void @helper(ptr addrspace(1) %p)
  ret void
}

define spir_kernel void @loop_hint() {
  br label %loop
loop:
  br label %loop, !llvm.loop !0
}

define spir_kernel void @bundle() {
  call spir_func void @helper.2() [ "new"(i32 1) ]
  ret void
}

define internal spir_func void @helper.2() {
  ret void
}

define spir_kernel void @metadata_argument(float %x) strictfp {
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.new.hint"}}
