// For programs that check their own kernels. They print "ok", or a line for each check that fails.
#pragma once
#include <sycl/sycl.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <type_traits>

inline sycl::queue &queue() {
  static sycl::queue queue{sycl::cpu_selector_v};
  return queue;
}

// Zeroed memory that host and device share until the program ends.
template <typename T> T *shared(size_t count = 1) {
  T *memory = sycl::malloc_shared<T>(count, queue());
  std::fill_n(memory, count, T{});
  return memory;
}

inline int failures = 0;

inline void expect(bool right, const char *what, int index = 0) {
  if (!right && failures++ < 20) std::printf("WRONG: %s at %d\n", what, index);
}
#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__)

inline int finish() {
  if (!failures) std::puts("ok");
  return failures != 0;
}

// The result of `function` in a kernel called `Name`.
template <typename Name, typename Function> auto on_device(Function function) {
  auto *result = shared<decltype(function())>();
  queue().single_task<Name>([=] { *result = function(); }).wait();
  return *result;
}

template <typename T> bool is_close(T actual, T expected) {
  if constexpr (std::is_floating_point_v<T>)
    return actual == expected || std::abs(actual - expected) <= T(1e-4) * std::max(T(1), std::abs(expected));
  else
    return actual == expected;
}

// `function(x, y)` gives an array. It must be the same on device and host, for every pair of the inputs.
template <typename T, size_t N, typename Function> void agrees(const char *what, const T (&inputs)[N], Function function) {
  using Results = decltype(function(inputs[0], inputs[0]));
  T *values = shared<T>(N);
  std::copy_n(inputs, N, values);
  Results *results = shared<Results>(N * N);
  auto kernel = [=](sycl::nd_item<1> item) {
    const size_t pair = item.get_global_id(0);
    results[pair] = function(values[pair / N], values[pair % N]);
  };
  queue().parallel_for(sycl::nd_range<1>(N * N, N), kernel).wait();
  for (size_t pair = 0; pair < N * N; ++pair) {
    const Results expected = function(values[pair / N], values[pair % N]);
    for (size_t i = 0; i < expected.size(); ++i) expect(is_close(results[pair][i], expected[i]), what, i);
  }
}

// An array of `T` from values of any types.
template <typename T, typename... Values> std::array<T, sizeof...(Values)> all(Values... values) { return {T(values)...}; }
