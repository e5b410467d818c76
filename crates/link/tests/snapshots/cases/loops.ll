; Blocks keep their order, so the first loop's body stays before the second loop. Hints become loop controls.
define spir_func void @f(ptr %p, i32 %n) #0 {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %is.done = icmp uge i32 %i, %n
  br i1 %is.done, label %second, label %body
body:
  store i32 1, ptr %p
  %next = add i32 %i, 1
  br label %head, !llvm.loop !0
second:
  %again = load volatile i8, ptr %p
  %is.set = icmp ne i8 %again, 0
  br i1 %is.set, label %second, label %end, !llvm.loop !1
end:
  ret void
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.enable"}, !{!"llvm.loop.mustprogress"}}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
