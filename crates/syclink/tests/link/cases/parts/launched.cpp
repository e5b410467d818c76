// Kernels that are launched without the C++ runtime. A lambda's captures are its arguments, in the order written.
#include <cmath>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

struct Shift {
  char small;
  int large;
};
constexpr sycl::specialization_id<int> factor{3};
constexpr sycl::specialization_id<Shift> shift{Shift{1, 100}};
experimental::device_global<int> total;
experimental::device_global<int, decltype(experimental::properties{experimental::device_image_scope})> scoped;

void run(sycl::handler &handler, int *values, int **table, float *floats, int number, int unused, Shift pair,
         sycl::accessor<int> all, sycl::local_accessor<int> shared) {
  const sycl::nd_range<1> groups(8, 4);
  handler.single_task<class Constants>([values, number](sycl::kernel_handler kernel) {
    const Shift by = kernel.get_specialization_constant<shift>();
    values[0] = number * kernel.get_specialization_constant<factor>(), values[1] = by.small + by.large;
  });
  handler.single_task<class Adds>([values, number] { values[0] = total.get() += number, values[1] = scoped.get() += number; });
  handler.single_task<class Reads>([values] { values[0] = total, values[1] = scoped; });
  handler.single_task<class Ignores>([unused, values, pair] { (void)unused, values[0] = pair.small * pair.large; });
  handler.single_task<class Follows>([table] { table[0][0] = table[1][0] + 1; });
  handler.parallel_for<class Grid>(sycl::nd_range<2>({2, 3}, {1, 1}), [values](sycl::nd_item<2> item) {
    values[item.get_global_linear_id()] = 10 * item.get_global_id(0) + item.get_global_id(1);
  });
  handler.parallel_for<class Reverses>(groups, [shared, all](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(4)]] {
    shared[item.get_local_id(0)] = all[item.get_global_id(0)];
    sycl::group_barrier(item.get_group());
    all[item.get_global_id(0)] = shared[3 - item.get_local_id(0)];
  });
  handler.parallel_for<class Sums>(groups, [values](sycl::nd_item<1> item) {
    const int sum = sycl::reduce_over_group(item.get_group(), int(item.get_global_id(0)), sycl::plus<>());
    if (item.get_local_id(0) == 0) values[item.get_group(0)] = sum;
  });
  handler.parallel_for<class Math>(groups, [floats](sycl::nd_item<1> item) {
    float &x = floats[item.get_global_id(0)];
    x = std::round(100 * (std::sin(x) + std::tgamma(x)));
  });
}
