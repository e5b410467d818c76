; Every instruction that the reader knows, with operands that are defined before and after their use.
target datalayout = "e-A5"

%pair = type { i32, [2 x float] }

declare i32 @variadic(ptr, ...)
declare float @helper(float)
declare void @llvm.assume(i1)
declare void @llvm.experimental.noalias.scope.decl(metadata)
declare float @llvm.experimental.constrained.fadd.f32(float, float, metadata, metadata)

define i32 @arithmetic(i32 %a, float %x, <2 x half> %v) {
  %add = add nuw nsw i32 %a, -7
  %div = sdiv exact i32 %add, 3
  %or = or disjoint i32 %div, 1
  %sum = fadd fast float %x, 1.5
  %rem = frem nnan arcp <2 x half> %v, %v
  %neg = fneg nsz float %sum
  %short = trunc nuw i32 %or to i3
  %wide = zext nneg i3 %short to i128
  %double = fpext contract float %neg to double
  %less = icmp samesign ult i128 %wide, 18446744073709551616
  %lanes = fcmp ninf une <2 x half> %rem, splat (half 2.0)
  %pick = select afn <2 x i1> %lanes, <2 x half> %v, <2 x half> <half 1.0, half poison>
  %frozen = freeze i32 %or
  ret i32 %frozen
}

define %pair @members(<4 x i32> %v, %pair %p, i64 %i) {
  %lane = extractelement <4 x i32> %v, i64 %i
  %with = insertelement <4 x i32> %v, i32 %lane, i8 1
  %mixed = shufflevector <4 x i32> %v, <4 x i32> %with, <3 x i32> <i32 7, i32 poison, i32 0>
  %float = extractvalue %pair %p, 1, 1
  %new = insertvalue %pair %p, float %float, 1, 0
  ret %pair %new
}

define void @memory(ptr addrspace(1) %p, i64 %n, <2 x i64> %offsets) {
  %slot = alloca %pair, align 4294967296, addrspace(5)
  %many = alloca i8, i64 %n, align 1
  %field = getelementptr inbounds nuw %pair, ptr addrspace(1) %p, i64 %n, i32 1, i64 1
  %spread = getelementptr nusw i8, ptr addrspace(1) %p, <2 x i64> %offsets
  %generic = addrspacecast ptr addrspace(1) %field to ptr addrspace(4)
  %plain = load volatile i32, ptr addrspace(4) %generic, align 2, !range !0, !own !1
  store i32 %plain, ptr addrspace(5) %slot, align 16, !nontemporal !2
  %atomic = load atomic i32, ptr addrspace(1) %p syncscope("workgroup") acquire, align 4
  store atomic volatile i32 %atomic, ptr addrspace(1) %p syncscope("singlethread") release, align 4
  %old = atomicrmw volatile fmax ptr addrspace(1) %p, float 2.0 syncscope("device") monotonic, align 8
  %swap = cmpxchg weak ptr addrspace(1) %p, i64 %n, i64 0 acq_rel monotonic, align 8
  fence syncscope("workgroup") seq_cst
  %next = va_arg ptr %many, double
  ret void
}

define float @calls(ptr %f, float %x) strictfp {
  %a = tail call nnan spir_func float %f(float noundef %x) convergent
  %b = notail call i32 (ptr, ...) @variadic(ptr byval(%pair) align 4 %f, i64 1, float %a)
  %c = call i32 asm sideeffect "mov $0, $1", "=r,r"(i32 %b)
  %d = call float @llvm.experimental.constrained.fadd.f32(float %a, float %x, metadata !"round.upward", metadata !"fpexcept.strict") strictfp
  call void @llvm.assume(i1 true) [ "align"(ptr %f, i64 8), "nonnull"(ptr %f) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %e = musttail call float @calls(ptr null, float %d)
  ret float %e
}

define float @control(i64 %n) !own !1 {
entry:
  br label %late
early:
  %twice = fmul float %value, %value
  %count = call i32 (ptr, ...) @variadic(ptr null, float %value)
  store float %value, ptr %pointer, align 4
  %done = fcmp olt float %twice, 9.0
  br i1 %done, label %late, label %exit, !llvm.loop !6
late:
  %value = phi reassoc float [ 0.0, %entry ], [ %twice, %early ], [ %value, %late ]
  %pointer = inttoptr i64 %n to ptr
  switch i64 %n, label %never [ i64 0, label %early
                                i64 -9223372036854775808, label %late ]
never:
  unreachable
exit:
  ret float %twice
}

!0 = !{i32 0, i32 10}
!1 = !{!"größe", null, ptr @helper, !{}}
!2 = !{i32 1}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
!6 = distinct !{!6, !{!"llvm.loop.unroll.count", i32 4}}
