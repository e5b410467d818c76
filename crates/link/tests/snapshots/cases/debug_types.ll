; Each kind of type. What is in a Clang module belongs to the compile unit.
@v = addrspace(1) global i32 1, !dbg !4

define spir_kernel void @k() {
  store i32 2, ptr addrspace(1) @v
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!1 = !DIFile(filename: "a.cpp", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, producer: "p", emissionKind: FullDebug, globals: !{!4})
!4 = !DIGlobalVariableExpression(var: !5, expr: !DIExpression())
!5 = distinct !DIGlobalVariable(name: "v", scope: !6, file: !1, line: 9, type: !7, isDefinition: true)
!6 = !DIModule(scope: !0, name: "m", file: !1, line: 1)
!7 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "S<int>", scope: !8, file: !1, line: 3, size: 256, elements: !{!9, !11, !13, !15}, templateParams: !{!17})
!8 = !DINamespace(name: "space", scope: null)
!9 = !DIDerivedType(tag: DW_TAG_inheritance, scope: !7, baseType: !10, extraData: i32 0)
!10 = distinct !DICompositeType(tag: DW_TAG_class_type, name: "Base", file: !1, line: 2, size: 8, elements: !{})
!11 = !DIDerivedType(tag: DW_TAG_member, name: "cells", scope: !7, file: !1, line: 4, baseType: !12, size: 96)
!12 = !DICompositeType(tag: DW_TAG_array_type, baseType: !18, size: 96, elements: !{!DISubrange(count: 3)})
!13 = !DIDerivedType(tag: DW_TAG_member, name: "colour", scope: !7, file: !1, line: 5, baseType: !14, size: 32, offset: 96)
!14 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "Colour", file: !1, line: 1, baseType: !3, size: 32, elements: !{!DIEnumerator(name: "red", value: -4)})
!15 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !7, file: !1, line: 6, baseType: !16, size: 64, offset: 128)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !7, size: 64, dwarfAddressSpace: 4)
!17 = !DITemplateTypeParameter(name: "T", type: !3)
!18 = !DIDerivedType(tag: DW_TAG_typedef, name: "Cell", file: !1, line: 1, baseType: !DIDerivedType(tag: DW_TAG_const_type, baseType: !3))
