// Variables that live on the device, and that the host copies to and from.
//#SameCode
//#Object: main.o
//#Link: main.o
//#Has: [SYCL/device globals]

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised
//#AlsoWith: 2026.0 2026.1 2026.2

//#Variant: one-image -fsycl-device-code-split=off

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Images: 3

//#Variant: image-scope-in-one-image
//#CompileFlags: -DSECOND_USER

//#Variant: image-scope-in-two-images -fsycl-device-code-split=per_kernel
//#CompileFlags: -DSECOND_USER
//#Error: scoped
//#Error: is used in more than one device image

#include "parts/check.hpp"

namespace experimental = sycl::ext::oneapi::experimental;

experimental::device_global<int[4]> table;
experimental::device_global<long> never_used;
static experimental::device_global<int, decltype(experimental::properties(experimental::device_image_scope))> scoped;

int main() {
  const int values[4] = {1, 2, 3, 4};
  queue().copy(values, table).wait();
  EXPECT(on_device<class Writes>([] { return table[0] = table[2] + table[3]; }) == 7);
  EXPECT(on_device<class Reads>([] { return table[0]; }) == 7);

  int value = 20;
  queue().copy(&value, scoped).wait();
  EXPECT(on_device<class Scoped>([] { return ++scoped.get(); }) == 21);
  queue().copy(scoped, &value).wait();
  EXPECT(value == 21);
#ifdef SECOND_USER
  EXPECT(on_device<class AlsoScoped>([] { return scoped.get(); }) == 21);
#endif
  return finish();
}
