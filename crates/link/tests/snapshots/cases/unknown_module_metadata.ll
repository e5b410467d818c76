; It may concern any function of its module.
define spir_kernel void @k() {
  ret void
}

!sycl.new.table = !{!0}
!0 = !{i32 1}
