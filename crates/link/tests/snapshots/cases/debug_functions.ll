; Functions, blocks, inlining, lines, and variables in memory and in values.
define spir_kernel void @k(i32 %n) !dbg !4 {
  %slot = alloca i32
    #dbg_declare(ptr %slot, !8, !DIExpression(), !10)
  store i32 %n, ptr %slot, !dbg !10
    #dbg_value(i32 %n, !9, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !11)
  ret void, !dbg !11
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!1 = !DIFile(filename: "a.cpp", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "p", emissionKind: FullDebug)
!4 = distinct !DISubprogram(name: "k", scope: !1, file: !1, line: 5, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null, !3})
!6 = distinct !DILexicalBlock(scope: !4, file: !1, line: 6, column: 3)
!7 = distinct !DISubprogram(name: "inlined", scope: !1, file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!8 = !DILocalVariable(name: "slot", scope: !6, file: !1, line: 7, type: !3)
!9 = !DILocalVariable(name: "argument", arg: 1, scope: !7, file: !1, line: 1, type: !3)
!10 = !DILocation(line: 7, column: 9, scope: !6)
!11 = !DILocation(line: 2, column: 4, scope: !7, inlinedAt: !10)
