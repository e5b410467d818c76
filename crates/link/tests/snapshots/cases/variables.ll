; Variables of each storage class, and an address in an initializer.
@table = addrspace(1) constant [2 x i32] [i32 1, i32 2], align 8
@pointer = internal addrspace(1) global ptr addrspace(1) @table
@text = private addrspace(2) constant [3 x i8] c"hi\00"
@shared = internal addrspace(3) global i32 undef

define spir_kernel void @k() !reqd_work_group_size !{i32 8, i32 4, i32 1} !intel_reqd_sub_group_size !{i32 16} {
  %address = load ptr addrspace(1), ptr addrspace(1) @pointer
  %letter = load i8, ptr addrspace(2) @text
  store i8 %letter, ptr addrspace(3) @shared
  ret void
}
