; The part of the module that only JIT targets get. For the others the library is linked in before the split.

declare spir_func i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4))

define spir_kernel void @converts_bfloat16() #0 {
  %converted = call spir_func i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4) null)
  ret void
}
