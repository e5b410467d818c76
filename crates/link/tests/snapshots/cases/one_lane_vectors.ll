; They become scalars. The index of a lane still counts in an address.
define spir_func void @f(ptr addrspace(1) %p, i32 %i) #0 {
  %v = load <1 x i32>, ptr addrspace(1) %p
  %n = extractelement <1 x i32> %v, i32 0
  %lane = getelementptr <1 x i32>, ptr addrspace(1) %p, i32 0, i32 %i
  store i32 %n, ptr addrspace(1) %lane
  ret void
}
