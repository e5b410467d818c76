// A variable with image scope that one of two kernels uses.
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

#ifndef LINKAGE
#define LINKAGE
#endif
LINKAGE experimental::device_global<int, decltype(experimental::properties{experimental::device_image_scope})> scoped;

void run(sycl::queue &queue, int *value) {
  queue.single_task<class Reads>([=] { *value = scoped; });
  queue.single_task<class Other>([=] { *value = 1; });
}
