; A function keeps all its marks, or none if one of them does not name a variable.
;#LLVM: 20
define spir_func void @direct() #0 {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %a)
  call void @llvm.lifetime.end.p0(i64 4, ptr %a)
  ret void
}

define spir_func void @through_select(i1 %c) #0 {
  %a = alloca i32
  %b = alloca i32
  %either = select i1 %c, ptr %a, ptr %b
  call void @llvm.lifetime.start.p0(i64 4, ptr %either)
  call void @llvm.lifetime.end.p0(i64 4, ptr %a)
  ret void
}
