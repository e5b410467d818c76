; Assumptions and cache controls reach the driver. A cache control goes on a copy of the pointer.
define spir_func void @f(ptr addrspace(1) %p, i1 %c) #0 {
  call void @llvm.assume(i1 %c)
  %likely = call i1 @llvm.expect.i1(i1 %c, i1 true)
  %n = load i32, ptr addrspace(1) %p, !spirv.DecorationCacheControlINTEL !{!{i32 6442, i32 0, i32 1, i32 0}}
  store i32 %n, ptr addrspace(1) %p
  ret void
}
