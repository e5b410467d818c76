// Variables with image scope: one that one of two kernels uses, and one that only the host uses.
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;
using Scoped = experimental::device_global<int, decltype(experimental::properties{experimental::device_image_scope})>;

Scoped scoped, unused;

int main() {
  sycl::queue queue{sycl::cpu_selector_v};
  int *values = sycl::malloc_shared<int>(2, queue), seven = 7, eight = 8;
  queue.single_task<class Writes>([=] { values[0] = 1; }).wait();
  queue.copy(&seven, scoped).wait();
  queue.single_task<class Reads>([=] { values[0] = scoped; }).wait();
  queue.copy(&eight, unused).wait();
  queue.copy(unused, &values[1]).wait();
  std::printf("%d %d\n", values[0], values[1]);
}
