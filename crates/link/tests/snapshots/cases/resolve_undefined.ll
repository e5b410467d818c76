; The message says who needs the function.
declare spir_func i32 @missing()
define spir_kernel void @k() {
  call spir_func i32 @missing()
  ret void
}
