; Both order the two zeros, which fmax does not. The first passes a NaN on, and the second prefers the number.
define spir_func float @maximum(float %x, float %y) #0 {
  %result = call float @llvm.maximum.f32(float %x, float %y)
  ret float %result
}

define spir_func float @minimumnum(float %x, float %y) #0 {
  %result = call float @llvm.minimumnum.f32(float %x, float %y)
  ret float %result
}
