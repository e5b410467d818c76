; No struct is made by OpCompositeConstruct, which costs stack in each round of a loop.
define spir_func void @f(i32 %a, float %x, ptr addrspace(1) %p) #0 {
  %inner = insertvalue {i32, [2 x float]} poison, float %x, 1, 1
  %member = extractvalue {i32, [2 x float]} %inner, 1, 1
  %sum = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %a, i32 5)
  %parts = call {float, i32} @llvm.frexp.f32.i32(float %x)
  %exchange = cmpxchg ptr addrspace(1) %p, i32 %a, i32 0 acq_rel acquire
  ret void
}
