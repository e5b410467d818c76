// A program that launches two free-function kernels.
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::single_task_kernel)) void plain(int *value) { *value += 1; }
SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::single_task_kernel)) void mangled(int *value) { *value *= 3; }

template <auto *Function> void launch(sycl::queue &queue, int *value) {
  auto bundle = experimental::get_kernel_bundle<Function, sycl::bundle_state::executable>(queue.get_context());
  const sycl::kernel kernel = bundle.template ext_oneapi_get_kernel<Function>();
  queue.submit([&](sycl::handler &handler) {
    handler.set_args(value);
    handler.single_task(kernel);
  });
  queue.wait();
}

int main() {
  sycl::queue queue{sycl::cpu_selector_v};
  int *value = sycl::malloc_shared<int>(1, queue);
  *value = 1;
  launch<plain>(queue, value);
  launch<mangled>(queue, value);
  return *value != 6;
}
