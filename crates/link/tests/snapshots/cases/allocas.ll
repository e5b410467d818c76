; Each run of an alloca gives new memory, so one in a loop cannot be an OpVariable. An id has only one alignment.
define spir_func void @f(i32 %count, i1 %again) #0 {
  %scalar = alloca i32, align 4, !spirv.Decorations !{!{i32 44, i32 8}}
  %array = alloca i16, i32 3
  %unknown = alloca i16, i32 %count
  br label %once
once:
  %late = alloca i64
  br label %loop
loop:
  %repeated = alloca i64
  br i1 %again, label %loop, label %end
end:
  ret void
}
