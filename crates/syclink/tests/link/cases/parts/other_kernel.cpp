// A kernel that needs nothing else. With -DWITH_TRIPLE the object also defines a device function.
#include <sycl/sycl.hpp>

#ifdef WITH_TRIPLE
#include "parts/triple.cpp"
#endif

int run_other_kernel(int x) {
  sycl::queue queue{sycl::cpu_selector_v};
  int *result = sycl::malloc_shared<int>(1, queue);
  queue.single_task<class AddsHundred>([=] { *result = x + 100; }).wait();
  return *result;
}
