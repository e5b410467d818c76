; Each cast.
define spir_func void @f(i32 %a, float %x, ptr addrspace(1) %p, ptr addrspace(4) %generic) #0 {
  %trunc = trunc i32 %a to i8
  %zext = zext i32 %a to i64
  %sext = sext i32 %a to i64
  %fptrunc = fptrunc float %x to half
  %fpext = fpext float %x to double
  %fptoui = fptoui float %x to i32
  %fptosi = fptosi float %x to i32
  %uitofp = uitofp i32 %a to float
  %sitofp = sitofp i32 %a to float
  %bitcast = bitcast float %x to <2 x i16>
  %ptrtoint = ptrtoint ptr addrspace(1) %p to i64
  %inttoptr = inttoptr i64 %ptrtoint to ptr addrspace(3)
  %addrspacecast = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
  %local = addrspacecast ptr addrspace(4) %generic to ptr addrspace(3)
  %frozen = freeze i32 %a
  ret void
}
