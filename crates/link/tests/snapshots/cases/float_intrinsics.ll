; Most are functions of OpenCL.std. With `afn` some become the native form.
define spir_func void @f(float %x, float %y) #0 {
  %fabs = call float @llvm.fabs.f32(float %x)
  %sqrt = call float @llvm.sqrt.f32(float %x)
  %floor = call float @llvm.floor.f32(float %x)
  %roundeven = call float @llvm.roundeven.f32(float %x)
  %exp2 = call float @llvm.exp2.f32(float %x)
  %copysign = call float @llvm.copysign.f32(float %x, float %y)
  %maxnum = call float @llvm.maxnum.f32(float %x, float %y)
  %pow = call float @llvm.pow.f32(float %x, float %y)
  %fma = call float @llvm.fma.f32(float %x, float %y, float 1.0)
  %fmuladd = call float @llvm.fmuladd.f32(float %x, float %y, float 1.0)
  %quick = call afn float @llvm.sin.f32(float %x)
  %powi = call float @llvm.powi.f32.i32(float %x, i32 3)
  %saturated = call i32 @llvm.fptosi.sat.i32.f32(float %x)
  %is.subnormal = call i1 @llvm.is.fpclass.f32(float %x, i32 144)
  ret void
}
