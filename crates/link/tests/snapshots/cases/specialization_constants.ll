; A number; a struct that starts with padding; and a union whose other members may lie in the padding of its type.
;#Options: -spec-const=native
;#Properties
%struct.Padded = type { i8, i8, i32 }
%union.Either = type { { i8, i16 } }
@number = internal addrspace(1) constant { i32 } { i32 42 }
@padded = internal addrspace(1) constant { %struct.Padded } { %struct.Padded { i8 undef, i8 3, i32 42 } }
@either = internal addrspace(1) constant { %union.Either } { %union.Either { { i8, i16 } { i8 1, i16 2 } } }
@number.name = private addrspace(1) constant [2 x i8] c"n\00"
@padded.name = private addrspace(1) constant [2 x i8] c"p\00"
@either.name = private addrspace(1) constant [2 x i8] c"e\00"
declare spir_func i32 @_Z37__sycl_getScalar2020SpecConstantValueIiET_PKcPKvS4_(ptr addrspace(1), ptr addrspace(1), ptr addrspace(1))
declare spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI1PET_PKcPKvS5_(ptr, ptr addrspace(1), ptr addrspace(1), ptr addrspace(1))
declare spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI1EET_PKcPKvS5_(ptr, ptr addrspace(1), ptr addrspace(1), ptr addrspace(1))

define spir_kernel void @k(ptr addrspace(1) %out) {
  %p = alloca %struct.Padded
  %e = alloca %union.Either
  %n = call spir_func i32 @_Z37__sycl_getScalar2020SpecConstantValueIiET_PKcPKvS4_(ptr addrspace(1) @number.name, ptr addrspace(1) @number, ptr addrspace(1) null)
  store i32 %n, ptr addrspace(1) %out
  call spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI1PET_PKcPKvS5_(ptr sret(%struct.Padded) %p, ptr addrspace(1) @padded.name, ptr addrspace(1) @padded, ptr addrspace(1) null)
  call spir_func void @_Z40__sycl_getComposite2020SpecConstantValueI1EET_PKcPKvS5_(ptr sret(%union.Either) %e, ptr addrspace(1) @either.name, ptr addrspace(1) @either, ptr addrspace(1) null)
  ret void
}
