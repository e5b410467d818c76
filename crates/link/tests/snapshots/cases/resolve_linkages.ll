; A strong definition beats a weak one, and of two weak ones the first wins. Local names do not meet. Winners return 1.
;#Options: -emit-only-kernels-as-entry-points
;#Object: a.o
define weak spir_func i32 @overridden() {
  ret i32 0
}
define linkonce_odr spir_func i32 @inline() {
  ret i32 1
}
define available_externally spir_func i32 @copied() {
  ret i32 0
}
define internal spir_func i32 @local() {
  ret i32 1
}
define spir_kernel void @k() {
  call spir_func i32 @overridden()
  call spir_func i32 @inline()
  call spir_func i32 @copied()
  call spir_func i32 @local()
  ret void
}

;#Object: b.o
define spir_func i32 @overridden() {
  ret i32 1
}
define linkonce_odr spir_func i32 @inline() {
  ret i32 0
}
define spir_func i32 @copied() {
  ret i32 1
}
define internal spir_func i32 @local() {
  ret i32 0
}
