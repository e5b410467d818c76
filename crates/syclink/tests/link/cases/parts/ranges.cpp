// Kernels as GPU programs have them: over ranges of one and two dimensions, and with local memory and barriers.
#include <sycl/sycl.hpp>

class Scale;
class Transpose;
class Reduce;

void launch_ranges(sycl::queue &queue, float *in, float *out, size_t side) {
  queue.parallel_for<Scale>(side * side, [=](sycl::id<1> i) { out[i] = sycl::sin(in[i]) * 2; });
  queue.parallel_for<Transpose>(sycl::range<2>(side, side), [=](sycl::item<2> item) {
    out[item[1] * side + item[0]] = in[item.get_linear_id()];
  });
  queue.submit([&](sycl::handler &handler) {
    constexpr size_t width = 64;
    sycl::local_accessor<float> sums{width, handler};
    handler.parallel_for<Reduce>(sycl::nd_range<1>(side * width, width), [=](sycl::nd_item<1> item) {
      const size_t own = item.get_local_id(0);
      sums[own] = in[item.get_global_id(0)];
      for (size_t half = width / 2; half > 0; half /= 2) {
        sycl::group_barrier(item.get_group());
        if (own < half) sums[own] += sums[own + half];
      }
      if (own == 0) out[item.get_group(0)] = sums[0];
    });
  });
}
