; Every kind of debug information that the reader knows.
@g = global i32 0, !dbg !30

define void @f(i32 %x) !dbg !5 {
  %a = alloca i32, align 4, !DIAssignID !40
    #dbg_assign(i32 %x, !8, !DIExpression(), !40, ptr %a, !DIExpression(DW_OP_deref), !9)
    #dbg_value(!DIArgList(i32 %x, i32 7, i32 %y), !8, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_LLVM_arg, 2, DW_OP_plus), !9)
    #dbg_value(i32 %y, !8, !DIExpression(), !9)
    #dbg_value(ptr @g, !8, !DIExpression(DW_OP_deref), !9)
    #dbg_label(!10, !9)
    #dbg_declare(ptr %a, !8, !DIExpression(), !9)
  %y = add i32 %x, 1, !dbg !9
    #dbg_value(i32 %y, !8, !DIExpression(), !9)
  store i32 %y, ptr @g, align 4, !dbg !9
  ret void, !dbg !DILocation(line: 4, column: 2, scope: !23, inlinedAt: !9, isImplicitCode: true)
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!others = !{!21, !22, !25, !26, !27, !28, !29}

!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "p", flags: "-g", runtimeVersion: 71, splitDebugFilename: "s.dwo", emissionKind: FullDebug, enums: !{!33}, retainedTypes: !{!12}, globals: !{!30, !32}, imports: !{!18}, macros: !{!20}, dwoId: 72, sysroot: "/", sdk: "k")
!1 = !DIFile(filename: "a.cpp", directory: "b", checksumkind: CSK_MD5, checksum: "00112233445566778899aabbccddeeff", source: "int g;")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{!{!"annotation", !"text"}}
!4 = !DISubprogram(name: "method", scope: !12, file: !1, line: 73, type: !6, containingType: !12, virtualIndex: 74, thisAdjustment: -75, spFlags: DISPFlagVirtual)
!5 = distinct !DISubprogram(name: "f", linkageName: "_Z1fi", scope: !15, file: !1, line: 76, type: !6, scopeLine: 77, spFlags: DISPFlagDefinition, unit: !0, templateParams: !{!16, !17}, declaration: !4, retainedNodes: !{!8}, thrownTypes: !{!7}, annotations: !3, targetFuncName: "t")
!6 = !DISubroutineType(cc: DW_CC_LLVM_SpirFunction, types: !{null, !7})
!7 = !DIBasicType(name: "int", size: 32, align: 64, encoding: DW_ATE_signed)
!8 = !DILocalVariable(name: "x", arg: 1, scope: !5, file: !1, line: 78, type: !7, align: 128, annotations: !3)
!9 = !DILocation(line: 3, column: 79, scope: !5)
!10 = !DILabel(scope: !5, name: "l", file: !1, line: 80)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "m", scope: !12, file: !1, line: 81, baseType: !7, size: 32, offset: 64, flags: DIFlagBitField, extraData: i64 82, annotations: !3)
!12 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "s", scope: !15, file: !1, line: 83, size: 96, offset: 84, elements: !{!11, !4}, vtableHolder: !12, templateParams: !{!16}, identifier: "_ZTS1s", annotations: !3, specification: !33)
!13 = !DISubrange(count: 3, lowerBound: 85, stride: 86)
!14 = !DIEnumerator(name: "e", value: -87)
!15 = !DINamespace(name: "n", scope: !21)
!16 = !DITemplateTypeParameter(name: "T", type: !7, defaulted: true)
!17 = !DITemplateValueParameter(name: "N", type: !7, value: ptr @g)
!18 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "i", scope: !0, entity: !15, file: !1, line: 88, elements: !{})
!19 = !DIMacro(type: DW_MACINFO_define, line: 89, name: "A", value: "B")
!20 = !DIMacroFile(line: 90, file: !1, nodes: !{!19})
!21 = !DIModule(scope: !0, name: "module", configMacros: "-DA", includePath: "/i", apinotes: "notes", file: !1, line: 91)
!22 = !DIStringType(name: "string", stringLength: !8, stringLengthExpression: !DIExpression(), stringLocationExpression: !DIExpression(DW_OP_deref), size: 8)
!23 = !DILexicalBlockFile(scope: !24, file: !1, discriminator: 92)
!24 = distinct !DILexicalBlock(scope: !5, file: !1, line: 93, column: 94)
!25 = !GenericDINode(tag: 3, header: "h", operands: {!1, null, !7})
!26 = !DISubrangeType(name: "r", scope: !15, file: !1, line: 95, size: 32, baseType: !7, lowerBound: i64 96, upperBound: i64 97, stride: i64 98, bias: i64 99)
!27 = !DIFixedPointType(name: "q", size: 32, encoding: DW_ATE_signed_fixed, kind: Binary, factor: -4)
!28 = !DICompositeType(tag: DW_TAG_array_type, baseType: !7, elements: !{!13, !DIGenericSubrange(count: !8, lowerBound: 1, stride: 2)}, dataLocation: !8, associated: !DIExpression(), allocated: !DIExpression(DW_OP_deref), rank: 100, bitStride: i32 101)
!29 = !DICommonBlock(scope: !5, declaration: !31, name: "c", file: !1, line: 102)
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "g", linkageName: "_Z1g", scope: !0, file: !1, line: 103, type: !7, declaration: !11, templateParams: !{!16}, align: 256, annotations: !3)
!32 = !DIGlobalVariableExpression(var: !34, expr: !DIExpression(DW_OP_constu, 104, DW_OP_stack_value))
!33 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "E", baseType: !7, size: 32, elements: !{!14})
!34 = distinct !DIGlobalVariable(name: "folded", scope: !0, type: !7, isLocal: true)
!40 = distinct !DIAssignID()
