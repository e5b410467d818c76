// Arithmetic, control flow, aggregates and vectors give the same results on the device as on the host.
//#CompileFlags: -fp-model=precise
//#SameCode
//#Excused: 1
//#Object: main.o
//#Link: main.o

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised
//#SameBytes

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

#include "parts/check.hpp"

#include <cstring>
#include <limits>

template <typename T> void integers() {
  using Limits = std::numeric_limits<T>;
  using U = std::make_unsigned_t<T>;
  const T edges[] = {0, 1, 2, T(-1), 37, T(-100), Limits::min(), Limits::max()};
  agrees("integers", edges, [](T x, T y) {
    const bool divisible = y != 0 && !(x == Limits::min() && y == T(-1));
    const unsigned bits = 8 * sizeof(T), shift = U(y) % bits;
    const uint64_t ux = U(x), uy = U(y);
    return all<T>(ux + uy, ux - uy, ux * uy, divisible ? x / y : 0, divisible ? x % y : 0, x & y, x | y, x ^ y, ~x,
                  ux << shift, x >> shift, ux << shift | ux >> (bits - shift) % bits, x < y, x <= y, x == y, x > y,
                  std::min(x, y), std::max(x, y), ux > uy ? ux - uy : 0, x < 0 ? -ux : ux, int8_t(x), uint16_t(y),
                  int64_t(x) >> 40, x && !y);
  });
}

void bit_tricks() {
  const uint32_t edges[] = {0, 1, 0x80000000, 0xFFFFFFFF, 0x12345678, 0xFF00};
  agrees("bits", edges, [](uint32_t x, uint32_t y) {
    return all<uint32_t>(__builtin_popcount(x), x ? __builtin_clz(x) : 32, x ? __builtin_ctz(x) : 32, __builtin_bswap32(x),
                         __builtin_bitreverse32(x), uint64_t(x) * y >> 32, sycl::add_sat(x, y), sycl::sub_sat(x, y),
                         sycl::mul_hi(x, y), sycl::rotate(x, y), sycl::hadd(x, y), sycl::abs_diff(x, y), sycl::clz(x));
  });
}

template <typename T> void floats() {
  const T values[] = {T(-0.0), 1, T(-2.5), T(0.1), 1000, T(1e-3)};
  agrees("floats", values, [](T x, T y) {
    return all<T>(x + y, x - y, x * y, y != 0 ? x / y : 0, -x, x * y + 1, int(x), unsigned(y * y), long(x * 1000), float(x),
                  double(y), T(int(x) - 3), T(uint64_t(x * x)), x < y ? x : y, sycl::signbit(x));
  });
  const T special[] = {0, -1, std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()};
  agrees("comparisons", special, [](T x, T y) {
    return all<bool>(x < y, x <= y, x == y, x != y, x >= y, x > y, !(x < y), !(x >= y), __builtin_isunordered(x, y),
                     __builtin_isnan(x), __builtin_isinf(y), __builtin_isfinite(x));
  });
}

void halves() {
  const float values[] = {0, 1.5, -2, 0.25, 12};
  agrees("half", values, [](float x, float y) {
    const sycl::half a = x, b = y;
    return all<float>(a + b, a - b, a * b, -a, a < b, int(a), sycl::bit_cast<uint16_t>(a), sycl::fabs(a), sycl::fmax(a, b));
  });
}

[[gnu::noinline]] int collatz_steps(unsigned n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

int dispatch(long key, int x) {
  switch (key) {
  case 0: return x;
  case 1:
  case 2: x += 5; [[fallthrough]];
  case 7: return x * 2;
  case -3: break;
  case 27l << 32: return 99;
  default: x = -x;
  }
  return x - 1;
}

int nested_loops(int x, int y) {
  int sum = 0, other = 1;
#pragma unroll 2
  for (int i = 0; i < x; ++i) {
    if (i % 3 == 1) continue;
#pragma nounroll
    for (int j = 0; j < y; ++j) {
      if (j > i) break;
      std::swap(sum, other);
      if ((sum += i * j) > 500) goto done;
    }
  }
  do sum += 3; while (sum % 4);
done:
  return sum - other;
}

void control_flow() {
  const int values[] = {0, 1, 2, 7, -3, 27};
  agrees("control flow", values, [](int x, int y) {
    return all<int>(collatz_steps(x * x), dispatch(x, y), dispatch(long(x) << 32, y), nested_loops(x, y));
  });
}

struct Inner { char tag; double weight; };
struct Record { short id; Inner parts[3]; unsigned low : 3, high : 11; };
struct [[gnu::packed]] Packed { char tag; int value; };
struct Named { const char *name; int length; };
constexpr Record records[] = {{1, {{'a', 0.5}, {'b', 1.5}}, 5, 1000}, {-2, {{'c', 2}}, 1, 7}};
constexpr int primes[2][3] = {{2, 3, 5}, {7, 11, 13}};
constexpr Named names[] = {{"zero", 4}, {"one", 3}};

[[gnu::noinline]] Record changed(Record record, int x) {
  record.parts[x % 3].weight += x;
  record.high += x;
  return record;
}

void aggregates() {
  const int values[] = {0, 1, 2, 5};
  agrees("aggregates", values, [captured = records[0]](int x, int y) {
    const Record record = changed(records[x % 2], y);
    Packed packed[2] = {{1, x}, {2, y}};
    int zeros[40] = {}, copy[6];
    zeros[x] = 9;
    std::memcpy(copy, primes, sizeof copy);
    char filled[8];
    std::memset(filled, y, sizeof filled);
    const int *chosen = x < y ? &zeros[x] : &primes[1][y % 3];
    return all<double>(record.id, record.parts[y % 3].weight, record.parts[0].tag, record.low, record.high,
                       packed[y % 2].value, zeros[y], copy[x], filled[x], *chosen, &copy[y] - &copy[x],
                       names[x % 2].name[y % 3], changed(captured, x).parts[1].weight, sycl::bit_cast<int>(float(x)));
  });
}

void vectors() {
  const int values[] = {0, 1, -7, 300};
  agrees("vectors", values, [](int x, int y) {
    const sycl::int4 a{x, y, x + y, 4}, b = a.swizzle<3, 2, 1, 0>(), c = a * b - (a >> 1), less = a < b;
    const sycl::float4 f = a.convert<float>() * 0.5f + 1.f;
    const sycl::float3 normal = sycl::cross(sycl::float3{f.x(), f.y(), f.z()}, sycl::float3{1, 2, 3});
    using Native = short __attribute__((ext_vector_type(8)));
    Native n = short(x);
    n[y & 7] = 5;
    n = n.s76543210 + n;
    return all<float>(c.x(), c.y(), c.z(), c.w(), less[x & 3], f[y & 3], sycl::dot(f, f), normal.y(), n[0], n[x & 7],
                      a.as<sycl::vec<uint8_t, 16>>()[5], sycl::select(a, b, less).y(),
                      f.convert<int, sycl::rounding_mode::rtp>().y(), sycl::clamp(a, 0, 10).z());
  });
}

int main() {
  integers<int8_t>();
  integers<uint8_t>();
  integers<int16_t>();
  integers<int32_t>();
  integers<uint32_t>();
  integers<int64_t>();
  integers<uint64_t>();
  bit_tricks();
  floats<float>();
  floats<double>();
  halves();
  control_flow();
  aggregates();
  vectors();
  return finish();
}
