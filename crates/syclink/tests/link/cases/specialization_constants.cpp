// Each constant has its default until the host sets it.
//#SameCode
//#Object: main.o
//#Link: main.o
//#Has: [SYCL/specialization constants default values]

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised
//#AlsoWith: 2026.2
//#SameBytes

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

//#Variant: one-image -fsycl-device-code-split=off

//#Variant: emulated -Xdevice-post-link -spec-const=emulation
//#CompileFlags: -DEMULATED
//#NoRun: the runtime passes no buffer to a SPIR-V image

//#Variant: image-with-defaults -Xdevice-post-link -generate-device-image-default-spec-consts
//#Has: specConstsReplacedWithDefault=1|1

#include "parts/check.hpp"

#include <sycl/ext/oneapi/experimental/alloca.hpp>

struct Padded { char tag; int count; double weight; short last; };
struct Nested { Padded parts[2]; float scale; };
struct alignas(32) Aligned { int value; };

constexpr sycl::specialization_id<bool> flag(true);
constexpr sycl::specialization_id<char> letter('a');
constexpr sycl::specialization_id<int> number(42);
constexpr sycl::specialization_id<long> zero;
constexpr sycl::specialization_id<double> real(2.5);
constexpr sycl::specialization_id<Padded> padded(Padded{1, 2, 3.5, 4});
constexpr sycl::specialization_id<Nested> nested(Nested{{{5, 6, 7.5, 8}, {9, 10, 11.5, 12}}, 0.5f});
constexpr sycl::specialization_id<Aligned> aligned(Aligned{13});
constexpr sycl::specialization_id<sycl::int2> pair(14, 15);

using Values = std::array<double, 13>;

template <typename Set> Values read_all(Set set) {
  Values *values = shared<Values>();
  queue().submit([&](sycl::handler &handler) {
    set(handler);
    handler.single_task([=](sycl::kernel_handler kernel) {
      const Padded p = kernel.get_specialization_constant<padded>();
      const Nested n = kernel.get_specialization_constant<nested>();
      *values = all<double>(kernel.get_specialization_constant<flag>(), kernel.get_specialization_constant<letter>(),
                            kernel.get_specialization_constant<number>(), kernel.get_specialization_constant<zero>(),
                            kernel.get_specialization_constant<real>(), p.tag + p.count, p.weight, p.last, n.parts[0].count,
                            n.parts[1].weight + n.parts[1].last, n.scale, kernel.get_specialization_constant<aligned>().value,
                            kernel.get_specialization_constant<pair>().y());
    });
  }).wait();
  return *values;
}

// The stock tools cannot emulate the size of an array, and the run-time compiler of 2026 cannot translate it.
#if !defined(EMULATED) && !defined(WITH_2026)
int sum_of_private_array(int length) {
  int *sum = shared<int>();
  queue().submit([&](sycl::handler &handler) {
    handler.set_specialization_constant<number>(length);
    handler.single_task<class PrivateArray>([=](sycl::kernel_handler kernel) {
      auto cells = sycl::ext::oneapi::experimental::private_alloca<int, number, sycl::access::decorated::no>(kernel);
      const int count = kernel.get_specialization_constant<number>();
      for (int i = 0; i < count; ++i) cells[i] = i;
      for (int i = 0; i < count; ++i) *sum += cells[count - 1 - i];
    });
  }).wait();
  return *sum;
}
#endif

int main() {
  EXPECT(read_all([](sycl::handler &) {}) == Values{1, 'a', 42, 0, 2.5, 3, 3.5, 4, 6, 23.5, 0.5, 13, 15});
  const Values changed = read_all([](sycl::handler &handler) {
    handler.set_specialization_constant<flag>(false);
    handler.set_specialization_constant<zero>(1l << 40);
    handler.set_specialization_constant<real>(-1);
    handler.set_specialization_constant<padded>({10, 20, 30, 40});
    handler.set_specialization_constant<nested>({{{0, 1, 2, 3}, {4, 5, 6, 7}}, 8});
    handler.set_specialization_constant<aligned>({9});
    handler.set_specialization_constant<pair>({16, 17});
  });
  EXPECT(changed == Values{0, 'a', 42, double(1l << 40), -1, 30, 30, 40, 1, 13, 8, 9, 17});
#if !defined(EMULATED) && !defined(WITH_2026)
  EXPECT(sum_of_private_array(100) == 4950);
#endif
  return finish();
}
