; Members and libraries give only what is missing, in any order. Winners return 1.
;#Options: -emit-only-kernels-as-entry-points
;#Object: a.o
define spir_func i32 @own() {
  ret i32 1
}
declare spir_func i32 @member()
define spir_kernel void @k() {
  call spir_func i32 @own()
  call spir_func i32 @member()
  ret void
}

;#Member: libm.a(early.o)
define spir_func i32 @earlier() {
  ret i32 1
}

;#Member: libm.a(late.o)
declare spir_func i32 @earlier()
declare spir_func i32 @library()
define spir_func i32 @member() {
  call spir_func i32 @earlier()
  call spir_func i32 @library()
  ret i32 1
}

;#Library: libsycl-test.bc
define weak spir_func i32 @own() {
  ret i32 0
}
define weak spir_func i32 @library() {
  ret i32 1
}
define weak spir_func i32 @unused() {
  ret i32 0
}
