; Of two common symbols the larger is kept.
;#Object: a.o
@table = common addrspace(1) global [1 x i32] zeroinitializer, align 4
define spir_kernel void @k() {
  store i32 1, ptr addrspace(1) @table
  ret void
}

;#Object: b.o
@table = common addrspace(1) global [64 x i32] zeroinitializer, align 4
