; Library functions where there are any, and plain instructions elsewhere.
define spir_func void @f(i32 %a, i32 %b, <2 x i32> %v) #0 {
  %ctpop = call i32 @llvm.ctpop.i32(i32 %a)
  %bitreverse = call i32 @llvm.bitreverse.i32(i32 %a)
  %abs = call i32 @llvm.abs.i32(i32 %a, i1 false)
  %ctlz = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %cttz = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  %smax = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %umin = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %uadd.sat = call i32 @llvm.uadd.sat.i32(i32 %a, i32 %b)
  %ssub.sat = call i32 @llvm.ssub.sat.i32(i32 %a, i32 %b)
  %fshl = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 5)
  %bswap = call i16 @llvm.bswap.i16(i16 258)
  %ucmp = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  %product = call {i32, i1} @llvm.umul.with.overflow.i32(i32 %a, i32 %b)
  %sum = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)
  ret void
}
