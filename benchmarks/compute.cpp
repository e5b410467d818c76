// Kernels that keep a device busy. It prints "ok", then the seconds to build all kernels and to run each.
#include <sycl/sycl.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>

template <typename Work> double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

constexpr int side = 768, tile = 16, cells = side * side;

// A tiled product in local memory.
bool matrices(sycl::queue &queue, float *a, float *b, float *c) {
  queue.submit([&](sycl::handler &handler) {
    sycl::local_accessor<float, 2> left({tile, tile}, handler), right({tile, tile}, handler);
    handler.parallel_for(sycl::nd_range<2>({side, side}, {tile, tile}), [=](sycl::nd_item<2> item) {
      const int y = item.get_global_id(0), x = item.get_global_id(1), i = item.get_local_id(0), j = item.get_local_id(1);
      float sum = 0;
      for (int start = 0; start < side; start += tile) {
        left[i][j] = a[y * side + start + j], right[i][j] = b[(start + i) * side + x];
        sycl::group_barrier(item.get_group());
        for (int k = 0; k < tile; ++k) sum += left[i][k] * right[k][j];
        sycl::group_barrier(item.get_group());
      }
      c[y * side + x] = sum;
    });
  }).wait();
  return c[cells - 1] == 2 * side;
}

// All pairs of bodies, which stand at one place and so pull with no force.
bool bodies(sycl::queue &queue, float *a, float *, float *c) {
  constexpr int count = 16384;
  const auto *places = reinterpret_cast<const sycl::float4 *>(a);
  queue.parallel_for(count, [=](sycl::id<1> mine) {
    sycl::float4 force(0);
    for (int other = 0; other < count; ++other) {
      const sycl::float4 way = places[other] - places[mine];
      const float inverse = sycl::rsqrt(sycl::dot(way, way) + 0.01f);
      force += way * inverse * inverse * inverse;
    }
    c[mine] = sycl::length(force) + 1;
  }).wait();
  return c[count - 1] == 1;
}

// Library functions, in an iteration whose fixed point is 0.739.
bool functions(sycl::queue &queue, float *a, float *, float *c) {
  queue.parallel_for(cells, [=](sycl::id<1> cell) {
    float x = a[cell];
    for (int i = 0; i < 40; ++i) x = std::log(std::exp(std::cos(x)));
    c[cell] = x;
  }).wait();
  return std::abs(c[cells - 1] - 0.739f) < 0.01f;
}

// Rotations, saturation and bit counts, which LLVM expresses as intrinsics.
unsigned mix(unsigned x) {
  for (int i = 0; i < 400; ++i) x = sycl::add_sat(x << 7 | x >> 25, unsigned(__builtin_popcount(x))) * 0x9E3779B1u ^ __builtin_bswap32(x);
  return x;
}

bool bits(sycl::queue &queue, float *, float *, float *c) {
  queue.parallel_for(cells, [=](sycl::id<1> cell) { c[cell] = mix(cell) >> 8; }).wait();
  return c[cells - 1] == mix(cells - 1) >> 8;
}

int main() {
  sycl::queue queue;
  float *a = sycl::malloc_shared<float>(3 * cells, queue), *b = a + cells, *c = b + cells;
  std::fill(a, b, 1.f), std::fill(b, c, 2.f);
  const double build = seconds([&] { sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context()); });
  std::string report = "build " + std::to_string(build) + "\n";
  const std::pair<std::string, decltype(&bits)> works[] = {{"matrices", matrices}, {"bodies", bodies}, {"functions", functions}, {"bits", bits}};
  bool right = true;
  for (auto [name, run] : works) {
    right &= run(queue, a, b, c);
    double best = 1e9;
    for (int i = 0; i < 3; ++i) best = std::min(best, seconds([&, run = run] { run(queue, a, b, c); }));
    report += name + " " + std::to_string(best) + "\n";
  }
  std::printf("%s\n%s", right ? "ok" : "WRONG", report.c_str());
}
