// Properties of single kernels: the implicit local argument, the register file size and registered names.
//#SameCode
//#Object: main.o
//#Link: main.o
//#Has: [SYCL/implicit local arg]
//#Has: [SYCL/registered kernels]
//#Has: sycl-grf-size=1|256

//#Variant: per-source
//#AlsoWith: 2026.2

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

#include "parts/check.hpp"

#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/ext/oneapi/work_group_static.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((experimental::single_task_kernel)) void free_function(int *result) { *result = 5; }
[[__sycl_detail__::__registered_kernels__({"by_name", free_function})]];

struct LargeRegisterFile {
  int *result;
  void operator()() const { *result = 1; }
  auto get(experimental::properties_tag) const { return experimental::properties{sycl::ext::intel::experimental::grf_size<256>}; }
};

experimental::work_group_static<int[8]> fixed;

int main(int count, char **) {
  int *results = shared<int>(8);
  const experimental::launch_config launch(sycl::nd_range<1>(8, 8),
                                           experimental::properties{experimental::work_group_scratch_size(8 * sizeof(int))});
  experimental::nd_launch<class Scratch>(queue(), launch, [=](sycl::nd_item<1> item) {
    int *scratch = static_cast<int *>(experimental::get_work_group_scratch_memory());
    const int id = item.get_local_id(0);
    scratch[id] = id;
    fixed[id] = 10 * id;
    sycl::group_barrier(item.get_group());
    results[id] = scratch[7 - id] + fixed[7 - id];
  });
  queue().wait();
  for (int i = 0; i < 8; ++i) expect(results[i] == 11 * (7 - i), "scratch memory", i);

  // The CPU device cannot build this one.
  if (count > 1) queue().single_task(LargeRegisterFile{results});
  return finish();
}
