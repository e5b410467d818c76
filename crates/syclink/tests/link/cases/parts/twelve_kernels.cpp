// Twelve kernels of different sizes. -DEDIT changes one; -DINSERT adds one before them, with types of its own.
#include "parts/host.hpp"

#include <cmath>
#include <sycl/sycl.hpp>

#ifdef INSERT
void inserted(sycl::queue &queue, sycl::buffer<short, 2> &buffer) {
  queue.submit([&](sycl::handler &handler) {
    sycl::accessor shorts{buffer, handler};
    handler.single_task<class Inserted>([=] { shorts[1][2] = sycl::clz(shorts[0][0]) + std::tan(shorts[2][2] * 1.f); });
  });
}
#endif

template <int Id> float value(float x) {
#ifdef EDIT
  if (Id == 5) x += 1;
#endif
  if constexpr (Id > 0) return value<Id - 1 - (Id == 6)>(std::sin(x) + Id);
  return x;
}

template <int Id> class Kernel;

template <int... Ids> bool run(sycl::queue &queue, std::integer_sequence<int, Ids...>) {
  float results[] = {(0.5f + 0 * Ids)...};
  {
    sycl::buffer<float> buffer{results, sizeof...(Ids)};
    const auto launch = [&](auto id) {
      queue.submit([&](sycl::handler &handler) {
        sycl::accessor floats{buffer, handler};
        handler.parallel_for<Kernel<id.value>>(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) {
          if (item.get_global_id(0) == id.value) floats[id.value] = value<id.value>(floats[id.value]);
        });
      });
    };
    (launch(std::integral_constant<int, Ids>{}), ...);
  }
  return ((std::abs(results[Ids] - value<Ids>(0.5f)) < 1e-3f) && ...);
}

int main() {
  sycl::queue queue{sycl::cpu_selector_v};
  return report(run(queue, std::make_integer_sequence<int, 12>{}));
}
