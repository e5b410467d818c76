; Copies and fills of known and of unknown sizes.
define spir_func void @f(ptr %to, ptr %from, i64 %n, i8 %byte) #0 {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 4 %from, i64 %n, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %n, i1 false)
  ret void
}
