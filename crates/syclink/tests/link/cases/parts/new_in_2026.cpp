// Device code that only DPC++ 2026.2 compiles. Each argument names a launch, and the program prints how it ended.
#include <cstdio>
#include <sycl/sycl.hpp>

namespace intel = sycl::ext::intel::experimental;
namespace oneapi = sycl::ext::oneapi::experimental;

template <auto limit> struct Limited {
  int *out;
  void operator()(sycl::nd_item<1>) const { *out = 1; }
  auto get(oneapi::properties_tag) const { return oneapi::properties{*limit}; }
};

// The limits are for Intel's GPUs, so these are never launched.
#ifdef LIMITS
void limit_registers(sycl::queue &queue, int *out) {
  queue.parallel_for(sycl::nd_range<1>(1, 1), Limited<&intel::maximum_registers<256>>{out});
  queue.parallel_for(sycl::nd_range<1>(1, 1), Limited<&intel::maximum_registers_automatic>{out});
}
#else
template <int> struct Scratch {
  int *out;
  void operator()(sycl::nd_item<1> item) const {
    int *scratch = static_cast<int *>(oneapi::get_work_group_scratch_memory());
    scratch[item.get_local_id(0)] = item.get_local_id(0) + 5;
    sycl::group_barrier(item.get_group());
    if (item.get_local_id(0) == 0) *out = scratch[1];
  }
};

int main(int, char **arguments) try {
  sycl::queue queue{sycl::cpu_selector_v};
  int *out = sycl::malloc_shared<int>(1, queue);
  const std::string launch = arguments[1];
  const sycl::nd_range<1> pair(2, 2);
  if (launch == "with-scratch") {
    const oneapi::properties size{oneapi::work_group_scratch_size(2 * sizeof(int))};
    oneapi::nd_launch(queue, oneapi::launch_config{pair, size}, Scratch<1>{out});
  } else if (launch == "without-scratch") {
    oneapi::nd_launch(queue, oneapi::launch_config{pair, oneapi::properties{}}, Scratch<0>{out});
  } else {
    const size_t beyond_int = size_t(1) << 31;
    queue.parallel_for<class Wide>(sycl::nd_range<1>(beyond_int + 1024, 1024), [=](sycl::nd_item<1> item) {
      if (item.get_group(0) == beyond_int / 1024 && item.get_local_id(0) == 0) *out = 7;
    });
  }
  queue.wait();
  std::printf("%d\n", *out);
} catch (const sycl::exception &) {
  std::puts("refused");
}
#endif
