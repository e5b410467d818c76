; Every kind of global, type, constant and attribute that the reader knows.
source_filename = "größe.cpp"
target triple = "spir64-unknown-unknown"
module asm "; a comment"

%opaque = type opaque
%packed = type <{ i8, i64 }>
%0 = type { bfloat }

$group = comdat any
$alone = comdat nodeduplicate

@0 = private unnamed_addr addrspace(2) constant [4 x i8] c"abc\00", align 1
@bytes = internal constant <2 x i8> <i8 255, i8 0>
@numbers = weak_odr hidden local_unnamed_addr global [3 x i16] [i16 -1, i16 0, i16 7], section "table", comdat($group)
@floats = linkonce protected global { half, %0, double, fp128, x86_fp80 } { half 1.0, %0 { bfloat 2.0 }, double -0.0, fp128 0xL00000000000000014000000000000000, x86_fp80 0xK4000C000000000000001 }
@integers = dso_local global { i1, i33, i64, i65, i128 } { i1 true, i33 -5, i64 -9223372036854775808, i65 -1, i128 3 }
@blank = common global %packed zeroinitializer
@alone = externally_initialized global [2 x %packed] [%packed undef, %packed poison], comdat, align 64, !note !0 #0
@unknown = extern_weak addrspace(1) global %opaque
@copy = available_externally constant <2 x float> <float 1.0, float 2.0>
@itself = global ptr @itself
@offset = global i64 add nuw (i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @numbers, i64 2) to i64), i64 1)
@llvm.used = appending global [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @unknown to ptr), ptr @kernel], section "llvm.metadata"

@other_name = weak unnamed_addr alias void (), ptr @kernel

declare !note !0 range(i32 -1, 5) i32 @attributes(ptr byref(%packed) initializes((0, 1), (4, 9)), i128 range(i128 1, 36893488147419103232), target("spirv.Image", float, 1, 0)) #1

define linkonce_odr spir_kernel void @kernel() unnamed_addr section "code" comdat($group) align 16 {
  ret void
}

attributes #0 = { "sycl-device-global-size"="4" }
attributes #1 = { nounwind memory(argmem: write) "empty" "key"="value" }

!empty = !{}
!named = !{!0, !0}
!0 = !{i64 ptrtoint (ptr @itself to i64)}
