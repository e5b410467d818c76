// Virtual functions are images of their own, which the runtime links to the kernels that call them.
//#SameCode
//#Object: main.o
//#Link: main.o
//#Has: virtual-functions-set=

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised
//#Has: uses-virtual-functions-set=

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

//#Variant: one-image -fsycl-device-code-split=off
//#AlsoWith: 2026.2

#include "parts/check.hpp"

namespace experimental = sycl::ext::oneapi::experimental;

struct Shape {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable) virtual int corners() { return 0; }
};

struct Square : Shape {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(experimental::indirectly_callable) int corners() override { return 4; }
};

struct Calls {
  Shape *shape;
  int *result;
  void operator()() const { *result = shape->corners(); }
  auto get(experimental::properties_tag) const { return experimental::properties{experimental::assume_indirect_calls}; }
};

int main() {
  Shape *shape = sycl::malloc_shared<Square>(1, queue());
  int *result = shared<int>();
  for (bool square : {true, false}) {
    queue().single_task<class Constructs>([=] { square ? new (shape) Square : new (shape) Shape; }).wait();
    queue().single_task(Calls{shape, result}).wait();
    EXPECT(*result == (square ? 4 : 0));
  }
  return finish();
}
