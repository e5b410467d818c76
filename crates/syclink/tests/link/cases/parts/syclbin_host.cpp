// host STATE KERNEL START FILE...: has the stock runtime load SYCLBIN files, and prints four results of a kernel.
#include <cstdio>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;
using sycl::bundle_state;

sycl::kernel_bundle<bundle_state::executable> load(const sycl::context &context, std::string state, char **files) {
  const std::filesystem::path first = *files;
  if (state == "input") return sycl::build(experimental::get_kernel_bundle<bundle_state::input>(context, first));
  if (state == "executable") return experimental::get_kernel_bundle<bundle_state::executable>(context, first);
  std::vector<sycl::kernel_bundle<bundle_state::object>> objects;
  for (; *files; ++files)
    objects.push_back(experimental::get_kernel_bundle<bundle_state::object>(context, std::filesystem::path(*files)));
  return sycl::link(objects);
}

int main(int, char **arguments) try {
  sycl::queue queue{sycl::cpu_selector_v};
  const sycl::kernel kernel = load(queue.get_context(), arguments[1], arguments + 4).ext_oneapi_get_kernel(arguments[2]);
  int *values = sycl::malloc_shared<int>(4, queue);
  queue.submit([&](sycl::handler &handler) {
    handler.set_args(values, std::atoi(arguments[3]));
    handler.parallel_for(sycl::nd_range<1>(4, 4), kernel);
  }).wait();
  std::printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
} catch (const sycl::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
