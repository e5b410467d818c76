; Kernels share an image if they have the same source and the same requirements.
;#Options: -split=source
;#Properties
;#Object: a.o
define spir_kernel void @first() "sycl-module-id"="a.cpp" {
  ret void
}
define spir_kernel void @second() "sycl-module-id"="a.cpp" {
  ret void
}
define spir_kernel void @needs_fp64() "sycl-module-id"="a.cpp" !sycl_used_aspects !{i32 6} {
  ret void
}
define spir_kernel void @unoptimised() "sycl-module-id"="a.cpp" "sycl-optlevel"="0" {
  ret void
}

;#Object: b.o
define spir_kernel void @elsewhere() "sycl-module-id"="b.cpp" {
  ret void
}
