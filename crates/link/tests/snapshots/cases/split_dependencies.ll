; A function that other images may call is an entry point, and its callers import it.
;#Options: -split=source -allow-device-image-dependencies -emit-exported-symbols -emit-imported-symbols
;#Properties
;#Object: a.o
declare spir_func i32 @exported()
define spir_kernel void @k() "sycl-module-id"="a.cpp" {
  call spir_func i32 @exported()
  ret void
}

;#Object: b.o
define spir_func i32 @exported() "sycl-module-id"="b.cpp" {
  ret i32 1
}
