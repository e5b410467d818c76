// Conversions of bfloat16 come from two library images, which a link adds once and only if it needs them.
//#SameCode
//#Object: main.o

//#Variant: plain
//#AlsoWith: 2026.0 2026.1 2026.2
//#Link: main.o
//#Images: 3
//#Has: bfloat16=1|0
//#Has: bfloat16=1|1
//#SameBytes

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Link: main.o
//#Images: 4

//#Variant: compressed --offload-compress
//#Link: main.o
//#Compressed

//#Variant: dependencies -fsycl-allow-device-image-dependencies
//#Link: main.o

//#Variant: no-device-libraries -fno-sycl-device-lib=all
//#Link: main.o
//#Warning: deprecated
//#Images: 3

//#Variant: program-and-library
//#Object: library.o -DLIBRARY -O0
//#Link: -shared library.o -o libb.so
//#Link: main.o -L. -Wl,--no-as-needed -lb -Wl,-rpath,$ORIGIN
//#Images: 3
//#Prints: library 3.140625
//#Prints: ok

//#Variant: beside-delegated-image -Xarch_device -fsanitize=address
//#Object: library.o -DLIBRARY -Xarch_device -fsanitize=address
//#Link: main.o library.o
//#Delegates: sanitizer
//#Prints: library 3.140625
//#Prints: ok

#include "parts/check.hpp"

using sycl::ext::oneapi::bfloat16;

#ifdef LIBRARY
[[gnu::constructor]] static void at_start() {
  std::printf("library %f\n", on_device<class InLibrary>([pi = 3.14159f] { return float(bfloat16(pi)); }));
}
#else
int main() {
  const float pi = 3.14159f;
  float *input = shared<float>();
  *input = pi;
  EXPECT(on_device<class Scalar>([=] { return float(bfloat16(*input)); }) == 3.140625f);
  EXPECT(on_device<class Vector>([=] { return sycl::float4(*input).convert<bfloat16>().convert<float>().z(); }) == 3.140625f);
  return finish();
}
#endif
