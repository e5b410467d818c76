; SPIR-V has no arithmetic on Booleans.
define spir_func void @f(i1 %a, i1 %b, i32 %n) #0 {
  %and = and i1 %a, %b
  %or = or i1 %a, %b
  %xor = xor i1 %a, %b
  %add = add i1 %a, %b
  %mul = mul i1 %a, %b
  %less = icmp slt i1 %a, %b
  %one = zext i1 %a to i32
  %minus.one = sext i1 %a to i32
  %low.bit = trunc i32 %n to i1
  %float = uitofp i1 %a to float
  ret void
}
