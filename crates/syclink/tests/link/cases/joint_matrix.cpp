// Joint matrices, which the CPU device has only on some processors.
//#Object: main.o
//#Link: main.o
//#Has: joint_matrix_mad=
//#SameCode
//#Excused: 4

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised

#include "parts/check.hpp"

using namespace sycl::ext::oneapi::experimental::matrix;
namespace intel = sycl::ext::intel::experimental::matrix;
using sycl::ext::oneapi::bfloat16;

template <typename T> auto global(T *pointer) {
  return sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::no>(pointer);
}

template <typename Element, typename Stored, typename Sum, int Depth> void multiply(Stored *a, Stored *b, Sum *c) {
  queue().parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
    sycl::sub_group group = item.get_sub_group();
    joint_matrix<sycl::sub_group, Element, use::a, 8, Depth, layout::row_major> left;
    joint_matrix<sycl::sub_group, Element, use::b, Depth, 16, layout::row_major> right;
    joint_matrix<sycl::sub_group, Sum, use::accumulator, 8, 16> sums[2];
    joint_matrix_prefetch<8, Depth>(group, a, 64, layout::row_major, sycl::ext::oneapi::experimental::properties{sycl::ext::oneapi::experimental::prefetch_hint_L1});
    joint_matrix_load(group, left, global(a), 64);
    intel::joint_matrix_load_checked(group, right, global(b), 64, 64, 64, 0, 0);
    joint_matrix_fill(group, sums[0], 0);
    joint_matrix_load(group, sums[1], global(c), 64, layout::col_major);
    joint_matrix_apply(group, left, [](Stored &x) { x = x + Stored(1); });
    auto &sum = sums[item.get_group(0) % 2];
    joint_matrix_mad(group, sum, left, right, sum);
    intel::joint_matrix_apply(group, sum, [](Sum &x, size_t row, size_t column) { x += row * column; });
    joint_matrix_store(group, sum, global(c), 64, layout::row_major);
    intel::joint_matrix_store_checked(group, sums[0], global(c), 64, layout::row_major, 64, 64, 8, 0);
  });
}

int main(int count, char **) {
  if (count > 1) {
    multiply<bfloat16, bfloat16, float, 16>(nullptr, nullptr, nullptr);
    multiply<sycl::half, sycl::half, float, 16>(nullptr, nullptr, nullptr);
    multiply<int8_t, int8_t, int, 32>(nullptr, nullptr, nullptr);
    multiply<precision::tf32, float, float, 8>(nullptr, nullptr, nullptr);
  }
  return finish();
}
