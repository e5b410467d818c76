// A kernel that calls a function of another object.
#include <sycl/sycl.hpp>

SYCL_EXTERNAL int triple(int x);

int run_kernel(int x) {
  sycl::queue queue{sycl::cpu_selector_v};
  int *result = sycl::malloc_shared<int>(1, queue);
  queue.single_task<class CallsTriple>([=] {
#ifdef __SYCL_DEVICE_ONLY__
    *result = triple(x);
#else
    *result = x;
#endif
  }).wait();
  return *result;
}
