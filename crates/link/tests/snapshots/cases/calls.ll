; The attributes of parameters and functions, and a call through a pointer.
define internal spir_func void @callee(ptr sret(i64) %result, ptr byval([2 x i32]) %copy, i16 zeroext %n) noinline {
  ret void
}

define spir_func void @f(ptr noalias %p, ptr %function) #0 {
  call spir_func void @callee(ptr sret(i64) %p, ptr byval([2 x i32]) %p, i16 zeroext 1)
  %indirect = call spir_func i32 %function(i32 5)
  ret void
}
