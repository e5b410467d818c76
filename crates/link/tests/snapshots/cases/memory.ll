; Loads, stores and addresses. A pointer is cast where it points to something else.
define spir_func void @f(ptr addrspace(1) %p, i64 %i) #0 {
  %n = load i32, ptr addrspace(1) %p, align 4
  %field = getelementptr inbounds {i8, [4 x float]}, ptr addrspace(1) %p, i64 %i, i32 1, i64 2
  store volatile float 1.5, ptr addrspace(1) %field, align 4
  %next = getelementptr i8, ptr addrspace(1) %p, i64 16
  store i32 %n, ptr addrspace(1) %next, align 16, !nontemporal !{i32 1}
  ret void
}
