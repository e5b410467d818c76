; Functions that stand for built-in variables, instructions, and the functions of OpenCL.std.
declare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)
declare spir_func void @_Z22__spirv_ControlBarrieriii(i32, i32, i32)
declare spir_func i32 @_Z17__spirv_GroupIAddiii(i32, i32, i32)
declare spir_func i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1), i32, i32, i32)
declare spir_func i32 @_Z28__spirv_SubgroupShuffleINTELij(i32, i32)
declare spir_func i32 @_Z32__spirv_ConvertFToS_Rint_sat_rtef(float)
declare spir_func i1 @_Z13__spirv_IsNanf(float)
declare spir_func float @_Z17__spirv_ocl_rsqrtf(float)
declare spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPvi(ptr addrspace(4), i32)
@__spirv_BuiltInSubgroupSize = external addrspace(1) constant i32

define spir_kernel void @k(ptr addrspace(1) %p, float %x) {
  %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 1)
  %size = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize
  call spir_func void @_Z22__spirv_ControlBarrieriii(i32 2, i32 2, i32 272)
  %sum = call spir_func i32 @_Z17__spirv_GroupIAddiii(i32 2, i32 0, i32 %size)
  %old = call spir_func i32 @_Z18__spirv_AtomicIAddPU3AS1iiii(ptr addrspace(1) %p, i32 1, i32 0, i32 %sum)
  %other = call spir_func i32 @_Z28__spirv_SubgroupShuffleINTELij(i32 %old, i32 3)
  %rounded = call spir_func i32 @_Z32__spirv_ConvertFToS_Rint_sat_rtef(float %x)
  %is.nan = call spir_func i1 @_Z13__spirv_IsNanf(float %x)
  %root = call spir_func float @_Z17__spirv_ocl_rsqrtf(float %x)
  ; An explicit cast takes a pointer to bytes, whatever its argument points to.
  %number = getelementptr i32, ptr addrspace(1) %p, i64 1
  %generic = addrspacecast ptr addrspace(1) %number to ptr addrspace(4)
  %local = call spir_func ptr addrspace(3) @_Z40__spirv_GenericCastToPtrExplicit_ToLocalPvi(ptr addrspace(4) %generic, i32 4)
  ret void
}
