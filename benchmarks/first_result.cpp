// Has the stock runtime launch one kernel: from the SYCLBIN file that is named, or else from this program's own images.
#include <cstdio>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::nd_range_kernel<1>)) void ramp(int *values, int start) {
  const int i = sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_global_linear_id();
  values[i] = start + i;
}

sycl::kernel load(const sycl::context &context, const char *file) {
  constexpr auto state = sycl::bundle_state::executable;
  if (file) return experimental::get_kernel_bundle<state>(context, std::filesystem::path(file)).ext_oneapi_get_kernel("ramp");
  return experimental::get_kernel_bundle<ramp, state>(context).ext_oneapi_get_kernel<ramp>();
}

int main(int, char **arguments) {
  sycl::queue queue{sycl::cpu_selector_v};
  const sycl::kernel kernel = load(queue.get_context(), arguments[1]);
  int *values = sycl::malloc_shared<int>(4, queue);
  queue.submit([&](sycl::handler &handler) {
    handler.set_args(values, 5);
    handler.parallel_for(sycl::nd_range<1>(4, 4), kernel);
  }).wait();
  std::printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
}
