// A program with 200 kernels, as a template library might have: kernel N raises numbers to the power N, modulo a prime.
#include <sycl/sycl.hpp>

#include <cstdio>
#include <utility>

constexpr int kernels = 200, count = 64;

template <int Exponent> unsigned power(unsigned base) {
  unsigned result = 1;
  for (int i = 0; i < Exponent; ++i) result = result * base % 65521;
  return result;
}

template <int Exponent> struct Power {
  unsigned *results;
  void operator()(sycl::nd_item<1> item) const { results[item.get_global_id(0)] = power<Exponent>(item.get_global_id(0)); }
};

template <int Exponent> bool agrees_with_host(sycl::queue &queue, unsigned *results) {
  queue.parallel_for(sycl::nd_range<1>(count, 16), Power<Exponent>{results}).wait();
  for (int base = 0; base < count; ++base)
    if (results[base] != power<Exponent>(base)) return false;
  return true;
}

// All the kernels are linked, but the device compiles only those that run.
template <int... Exponents> bool every_fiftieth_agrees(sycl::queue &queue, std::integer_sequence<int, Exponents...>) {
  unsigned *results = sycl::malloc_shared<unsigned>(count, queue);
  bool right = true;
  for (bool agrees : {(Exponents % 50 != 49 || agrees_with_host<Exponents>(queue, results))...}) right &= agrees;
  sycl::free(results, queue);
  return right;
}

int main() {
  sycl::queue queue;
  const bool right = every_fiftieth_agrees(queue, std::make_integer_sequence<int, kernels>{});
  std::printf("%s on %s\n", right ? "ok" : "WRONG", queue.get_device().get_info<sycl::info::device::name>().c_str());
  return !right;
}
