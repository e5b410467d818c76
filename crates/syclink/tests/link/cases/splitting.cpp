// Kernels share an image only if they come from one source and ask the same of a device.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: other.o parts/other_kernel.cpp -DWITH_TRIPLE
//#Link: main.o kernel.o other.o

//#Variant: auto -fsycl-device-code-split=auto
//#Images: 9
//#Has: reqd_sub_group_size=1|8
//#Has: reqd_work_group_size_uint64_t=
//#Has: work_group_num_dim=1|2
//#Lacks: unused
//#SameBytes

//#Variant: per-source -fsycl-device-code-split=per_source
//#Images: 9

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Images: 10
//#SameBytes

//#Variant: off -fsycl-device-code-split=off
//#Images: 1
//#Lacks: reqd_work_group_size_uint64_t=

//#Variant: external-functions -fno-sycl-remove-unused-external-funcs
//#Has: entry=_Z6unusedd
//#Lacks: entry=_Z15__spirv_

//#Variant: external-functions-per-kernel -fno-sycl-remove-unused-external-funcs -fsycl-device-code-split=per_kernel
//#Has: entry=_Z6unusedd

//#Variant: dependencies -fsycl-allow-device-image-dependencies
//#Has: [SYCL/imported symbols]

#include "parts/check.hpp"
#include "parts/host.hpp"

SYCL_EXTERNAL double unused(double x) { return x / 3; }
// Its name is that of a builtin, so it is never an entry point.
SYCL_EXTERNAL int __spirv_Unused(int x) { return x; }

[[gnu::noinline]] float through_double(float x) {
  volatile double wide = x;
  return wide * 10;
}

int main() {
  float *input = shared<float>();
  *input = 3;
  EXPECT(on_device<class Plain>([=] { return *input + 1; }) == 4);
  EXPECT(on_device<class AlsoPlain>([=] { return *input + 2; }) == 5);
  EXPECT(on_device<class DoubleInCallee>([=] { return through_double(*input); }) == 30);
  EXPECT(on_device<class Half>([=] { return float(sycl::half(*input) * sycl::half(2)); }) == 6);

  long *counter = shared<long>();
  using Atomic = sycl::atomic_ref<long, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  EXPECT(on_device<class Atomic64>([=] { return ++Atomic(*counter); }) == 1);

  size_t *size = shared<size_t>();
  queue().parallel_for<class Group4>(sycl::nd_range<1>(4, 4), [=](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(4)]] {
    *size = item.get_local_range(0);
  }).wait();
  EXPECT(*size == 4);
  queue().parallel_for<class Group2x8>(sycl::nd_range<2>({2, 8}, {2, 8}), [=](sycl::nd_item<2> item) [[sycl::reqd_work_group_size(2, 8)]] {
    *size = item.get_local_range().size();
  }).wait();
  EXPECT(*size == 16);
  queue().parallel_for<class SubGroup8>(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(8)]] {
    *size = item.get_sub_group().get_local_range()[0];
  }).wait();
  EXPECT(*size == 8);

  EXPECT(run_kernel(7) == 21 && run_other_kernel(7) == 107);
  return finish();
}
