; Each operation, with and without fast-math flags.
define spir_func void @f(float %a, float %b) #0 {
  %fadd = fadd float %a, %b
  %fsub = fsub float %a, %b
  %fmul = fmul float %a, %b
  %fdiv = fdiv float %a, %b
  %frem = frem float %a, %b
  %fneg = fneg float %a
  %fast = fadd fast float %a, %b
  %some = fmul nnan nsz contract float %a, %b
  ret void
}
