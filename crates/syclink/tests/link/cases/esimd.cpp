// The stock tools lower ESIMD code, and the plain kernels beside it stay ours. Only those run on the CPU device.
//#Object: main.o
//#Object: other.o parts/other_kernel.cpp
//#Link: main.o other.o

//#Variant: per-source
//#Delegates: esimd
//#Has: isEsimdImage=1|1
//#SameBytes

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Delegates: esimd
//#Images: 4

//#Variant: one-group -fsycl-device-code-split=off
//#Delegates: esimd
//#Images: 2

//#Variant: kept-together -fno-sycl-device-code-split-esimd
//#Delegates: esimd
//#NoRun: the plain kernel shares its image with ESIMD code

//#Variant: left-out-for-cpu -fsycl-device-code-split=off
//#Targets: spir64_x86_64
//#Images: 1
//#Delegates: esimd
//#Warning: needs aspect ext_intel_esimd, which spir64_x86_64 lacks
//#NoRun: the CPU cannot run ESIMD code

//#Variant: refused
//#Error: esimd
//#Error: never

//#Variant: invoke-simd
//#CompileFlags: -DINVOKE_SIMD -fno-sycl-device-code-split-esimd -Xclang -fsycl-allow-func-ptr
//#Delegates: invoke-simd
//#NoRun: the plain kernel shares its image with ESIMD code

#include "parts/check.hpp"
#include "parts/host.hpp"

#include <sycl/ext/intel/esimd.hpp>

namespace esimd = sycl::ext::intel::esimd;

[[gnu::noinline]] int shared_by_both(int x) { return x + 1; }

#ifdef INVOKE_SIMD
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>

using Lanes = sycl::ext::oneapi::experimental::simd<int, 16>;
[[intel::device_indirectly_callable]] SYCL_EXTERNAL Lanes __regcall doubled(Lanes x) SYCL_ESIMD_FUNCTION {
  return esimd::simd<int, 16>(x) * 2;
}

void needs_a_gpu(int *data) {
  queue().parallel_for<class Invokes>(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
    data[item.get_global_id(0)] = sycl::ext::oneapi::experimental::invoke_simd(item.get_sub_group(), doubled, data[0]);
  });
}
#else
void needs_a_gpu(int *data) {
  queue().single_task<class Counts>([=]() SYCL_ESIMD_KERNEL { esimd::simd<int, 16>(shared_by_both(*data), 1).copy_to(data); });
  queue().single_task<class Doubles>([=]() SYCL_ESIMD_KERNEL { (esimd::simd<int, 16>(data) * 2).copy_to(data); });
}
#endif

int main(int count, char **) {
  if (count > 1) needs_a_gpu(shared<int>(16));
  EXPECT(on_device<class Plain>([=] { return shared_by_both(count); }) == 2);
  EXPECT(run_other_kernel(7) == 107);
  return finish();
}
