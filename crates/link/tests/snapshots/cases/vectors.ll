; Old Khronos readers crash on an OpCompositeConstruct of values, so the condition is inserted lane by lane.
define spir_func void @f(<2 x i32> %v, i32 %n, i1 %c) #0 {
  %first = extractelement <2 x i32> %v, i32 0
  %nth = extractelement <2 x i32> %v, i32 %n
  %set = insertelement <2 x i32> %v, i32 7, i32 1
  %set.nth = insertelement <2 x i32> %v, i32 7, i32 %n
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %set, <4 x i32> <i32 3, i32 0, i32 poison, i32 1>
  %chosen = select i1 %c, <2 x i32> %v, <2 x i32> %set
  ret void
}
