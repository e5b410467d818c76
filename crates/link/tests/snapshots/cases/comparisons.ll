; Each predicate.
define spir_func void @f(i32 %a, i32 %b, float %x, float %y, ptr addrspace(1) %p) #0 {
  %i.eq = icmp eq i32 %a, %b
  %i.ne = icmp ne i32 %a, %b
  %i.ugt = icmp ugt i32 %a, %b
  %i.uge = icmp uge i32 %a, %b
  %i.ult = icmp ult i32 %a, %b
  %i.ule = icmp ule i32 %a, %b
  %i.sgt = icmp sgt i32 %a, %b
  %i.sge = icmp sge i32 %a, %b
  %i.slt = icmp slt i32 %a, %b
  %i.sle = icmp sle i32 %a, %b
  %f.oeq = fcmp oeq float %x, %y
  %f.ogt = fcmp ogt float %x, %y
  %f.oge = fcmp oge float %x, %y
  %f.olt = fcmp olt float %x, %y
  %f.ole = fcmp ole float %x, %y
  %f.one = fcmp one float %x, %y
  %f.ord = fcmp ord float %x, %y
  %f.uno = fcmp uno float %x, %y
  %f.ueq = fcmp ueq float %x, %y
  %f.ugt = fcmp ugt float %x, %y
  %f.uge = fcmp uge float %x, %y
  %f.ult = fcmp ult float %x, %y
  %f.ule = fcmp ule float %x, %y
  %f.une = fcmp une float %x, %y
  %is.null = icmp eq ptr addrspace(1) %p, null
  %chosen = select i1 %is.null, i32 %a, i32 %b
  ret void
}
