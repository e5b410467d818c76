// Extensions of oneAPI whose instructions or decorations the CPU device lacks or ignores.
//#Object: main.o
//#Link: main.o
//#SameCode
//#Excused: 1

//#Variant: unoptimised
//#CompileFlags: -O0
//#Excused: 1

//#Variant: optimised

//#Variant: stated-accuracy
//#CompileFlags: -ffp-accuracy=high -fno-math-errno -w

//#Variant: exact-division
//#CompileFlags: -fp-model=precise -foffload-fp32-prec-div -foffload-fp32-prec-sqrt

#include <complex>

#include "parts/check.hpp"

#include <sycl/ext/intel/experimental/cache_control_properties.hpp>
#include <sycl/ext/intel/experimental/fp_control_kernel_properties.hpp>
#include <sycl/ext/intel/math.hpp>

namespace oneapi = sycl::ext::oneapi::experimental;
namespace intel = sycl::ext::intel::experimental;
const sycl::nd_range<1> grid(32, 32);

void annotations(float *data) {
  using Hints = decltype(oneapi::properties(
      oneapi::alignment<16>, intel::read_hint<intel::cache_control<intel::cache_mode::cached, oneapi::cache_level::L1, oneapi::cache_level::L3>>,
      intel::write_hint<intel::cache_control<intel::cache_mode::write_back, oneapi::cache_level::L2>>));
#ifdef WITH_2026
  float *restricted = data + 8;
#else
  oneapi::annotated_arg restricted(data + 8, oneapi::properties(oneapi::unaliased));
#endif
  queue().single_task([=] {
    oneapi::annotated_ptr<float, Hints> hinted(data);
    struct {
      [[clang::annotate("of a field")]] float value;
    } local [[clang::annotate("of a variable")]] = {*hinted};
    *hinted = local.value + restricted[0];
    oneapi::prefetch(data, 16, oneapi::properties(oneapi::prefetch_hint_L2));
    sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::yes>(data).prefetch(4);
  });
}

template <typename Group> int over(Group group, int x) {
  sycl::group_barrier(group);
  return sycl::reduce_over_group(group, x, sycl::plus<>()) + sycl::exclusive_scan_over_group(group, x, sycl::maximum<>()) +
         sycl::group_broadcast(group, x, 1) + sycl::any_of_group(group, x > 1) + sycl::shift_group_left(group, x, 1);
}

void groups(int *data, std::complex<float> *numbers) {
  queue().parallel_for(grid, [=](sycl::nd_item<1> item) {
    const sycl::sub_group group = item.get_sub_group();
    int x = data[item.get_global_id(0)], block[4];
#ifdef WITH_2026
    x = over(oneapi::binary_partition(group, x % 2), x) + over(oneapi::chunked_partition<4>(group), x) +
        over(oneapi::entangle(group), x) + over(oneapi::this_work_item::get_opportunistic_group(), x);
#else
    x = over(oneapi::get_ballot_group(group, x % 2), x) + over(oneapi::get_fixed_size_group<4>(group), x) +
        over(oneapi::get_tangle_group(group), x) + over(oneapi::this_kernel::get_opportunistic_group(), x);
#endif
    x += sycl::reduce_over_group(group, x, sycl::multiplies<>()) + sycl::reduce_over_group(group, x > 0, sycl::logical_or<>());
    oneapi::group_load(group, data, sycl::span<int, 4>(block), oneapi::properties(oneapi::data_placement_striped, oneapi::contiguous_memory, oneapi::full_group));
    oneapi::group_store(group, x + block[3], data);
    sycl::group_barrier(item.ext_oneapi_get_root_group());
    numbers[0] = sycl::reduce_over_group(group, numbers[1], sycl::plus<>());
  });
  queue().submit([&](sycl::handler &handler) {
    sycl::local_accessor<sycl::half2> scratch(32, handler);
    handler.parallel_for(grid, [=](sycl::nd_item<1> item) {
      auto source = sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::yes>(reinterpret_cast<sycl::half2 *>(data));
      item.async_work_group_copy(scratch.get_multi_ptr<sycl::access::decorated::yes>(), source, 32).wait();
    });
  });
}

void numbers(float *data, sycl::half *halves, sycl::ext::oneapi::bfloat16 *brains) {
  queue().single_task([=] {
    const sycl::float4 lanes(data[0], data[1], data[2], data[3]);
    const sycl::vec<short, 4> rounded = lanes.convert<short, sycl::rounding_mode::rtp>();
    data[0] = sycl::dot(lanes, lanes) / sycl::sqrt(data[4]) + sycl::sin(data[5]) + std::pow(data[6], data[7]) + rounded[2];
    data[1] = sycl::any(sycl::isnan(lanes)) + sycl::native::exp(data[0]) + sycl::ext::intel::math::fadd_rd(data[0], data[2]);
    sycl::atomic_ref<sycl::half, sycl::memory_order::relaxed, sycl::memory_scope::system>(halves[0]).fetch_add(sycl::fma(halves[1], halves[2], halves[3]));
    brains[0] = oneapi::fmax(brains[1], brains[2]) * brains[3];
    data[2] = _BitInt(19)(data[3]) / _BitInt(19)(7);
#ifdef __SYCL_DEVICE_ONLY__
    asm volatile("fence_sw");
#endif
  });
}

struct Controlled {
  float *data;
  [[sycl::work_group_size_hint(8)]] void operator()(sycl::nd_item<1>) const {
#pragma unroll 3
    for (int i = 0; i < data[0]; ++i) data[i + 1] /= 3;
  }
};

struct Bounded {
  float *data;
  void operator()(sycl::nd_item<1>) const { data[0] = 1; }
  auto get(oneapi::properties_tag) const { return oneapi::properties(oneapi::max_work_group_size<64>); }
};

void kernel_attributes(float *data) {
  queue().parallel_for(grid, Controlled{data});
  queue().parallel_for(grid, Bounded{data});
  queue().single_task([=]() [[intel::kernel_args_restrict]] { data[0] = 1; });
}

int main(int count, char **) {
  if (count > 1) {
    annotations(nullptr);
    groups(nullptr, nullptr);
    numbers(nullptr, nullptr, nullptr);
    kernel_attributes(nullptr);
  }
  return finish();
}
