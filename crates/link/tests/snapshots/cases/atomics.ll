; Orderings become memory semantics. An operation that SPIR-V lacks becomes a loop.
define spir_func void @f(ptr addrspace(1) %p, i32 %a) #0 {
  %load = load atomic i32, ptr addrspace(1) %p acquire, align 4
  store atomic i32 %a, ptr addrspace(1) %p release, align 4
  fence seq_cst
  %xchg = atomicrmw xchg ptr addrspace(1) %p, i32 %a monotonic
  %add = atomicrmw add ptr addrspace(1) %p, i32 %a monotonic
  %sub = atomicrmw sub ptr addrspace(1) %p, i32 %a monotonic
  %and = atomicrmw and ptr addrspace(1) %p, i32 %a monotonic
  %or = atomicrmw or ptr addrspace(1) %p, i32 %a monotonic
  %xor = atomicrmw xor ptr addrspace(1) %p, i32 %a monotonic
  %max = atomicrmw max ptr addrspace(1) %p, i32 %a monotonic
  %min = atomicrmw min ptr addrspace(1) %p, i32 %a monotonic
  %umax = atomicrmw umax ptr addrspace(1) %p, i32 %a monotonic
  %umin = atomicrmw umin ptr addrspace(1) %p, i32 %a monotonic
  %nand = atomicrmw nand ptr addrspace(1) %p, i32 %a monotonic
  %fadd = atomicrmw fadd ptr addrspace(1) %p, float 1.0 seq_cst
  ret void
}
