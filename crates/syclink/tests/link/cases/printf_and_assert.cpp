// A kernel prints, and another one asserts.
//#SameCode
//#Object: main.o
//#Link: main.o
//#Has: [SYCL/assert used]
//#Prints: 7 -8 2.50 text c ff
//#Prints: no arguments

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Images: 2

//#Variant: library-functions-as-entry-points -fno-sycl-remove-unused-external-funcs
//#Has: entry=__assert_fail

//#Variant: dependencies -fsycl-allow-device-image-dependencies

//#Variant: failing
//#Shell: mv app program; printf '#!/bin/sh\nexec ./program fail\n' > app; chmod +x app
//#RunFails: Assertion `x == 1` failed

#include "parts/check.hpp"

#include <cassert>

[[gnu::noinline]] int checked(int x) {
  assert(x == 1);
  return x;
}

int main(int count, char **) {
  queue().single_task<class Prints>([=] {
    sycl::ext::oneapi::experimental::printf("%d %ld %.2f %s %c %x\n", 7, -8l, 2.5f, "text", 'c', 255u);
    sycl::ext::oneapi::experimental::printf("no arguments\n");
  }).wait();
  return on_device<class Asserts>([=] { return checked(count); }) != 1;
}
