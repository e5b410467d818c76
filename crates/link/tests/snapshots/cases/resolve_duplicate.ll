; Two strong definitions.
;#Object: a.o
define spir_func i32 @twice() {
  ret i32 1
}

;#Object: b.o
define spir_func i32 @twice() {
  ret i32 2
}
