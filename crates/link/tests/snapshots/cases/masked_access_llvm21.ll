; The alignment is an argument.
;#LLVM: 21
define spir_func void @f(<2 x ptr addrspace(1)> %ps, <2 x i1> %mask) #0 {
  %v = call <2 x i8> @llvm.masked.gather.v2i8.v2p1(<2 x ptr addrspace(1)> %ps, i32 4, <2 x i1> %mask, <2 x i8> splat (i8 5))
  call void @llvm.masked.scatter.v2i8.v2p1(<2 x i8> %v, <2 x ptr addrspace(1)> %ps, i32 4, <2 x i1> %mask)
  ret void
}
