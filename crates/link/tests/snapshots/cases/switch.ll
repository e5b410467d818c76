; Several cases that lead to one phi go through a block of their own. An unreachable block is left out.
define spir_func i32 @f(i32 %x) #0 {
entry:
  switch i32 %x, label %other [ i32 1, label %join
                                i32 2, label %join
                                i32 7, label %never ]
other:
  br label %join
dead:
  br label %join
never:
  unreachable
join:
  %result = phi i32 [11, %entry], [11, %entry], [22, %other], [33, %dead]
  ret i32 %result
}
