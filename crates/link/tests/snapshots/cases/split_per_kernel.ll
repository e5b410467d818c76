; Each image gets a copy of what its kernel calls.
;#Options: -split=kernel
define internal spir_func i32 @shared() {
  ret i32 1
}
define internal spir_func i32 @single() {
  ret i32 2
}
define spir_kernel void @first() "sycl-module-id"="a.cpp" {
  call spir_func i32 @shared()
  ret void
}
define spir_kernel void @second() "sycl-module-id"="a.cpp" {
  call spir_func i32 @shared()
  call spir_func i32 @single()
  ret void
}
