; Globals without a name are distinct, whatever their linkage.
define linkonce_odr spir_func i32 @0() {
  ret i32 1
}
define linkonce_odr spir_func i32 @1() {
  ret i32 2
}
define spir_kernel void @k() {
  call spir_func i32 @0()
  call spir_func i32 @1()
  ret void
}
