// Targets that are compiled at link time. Intel's tgllp and acm_g10 lack fp64, and have no sub-groups of 64.
//#Object: main.o
//#Object: other.o parts/other_kernel.cpp

//#Variant: cpu -fsycl-device-code-split=per_kernel
//#Targets: spir64_x86_64
//#Link: main.o other.o
//#Images: 4
//#Has: target=spir64_x86_64
//#Has: compile_target
//#SameBytes

//#Variant: cpu-one-image -fsycl-device-code-split=off -Xs -march=avx2 --offload-compress
//#Targets: spir64_x86_64
//#Link: main.o other.o
//#Images: 1
//#Compressed

//#Variant: cpu-archive-and-library
//#Targets: spir64_x86_64
//#Shell: ar rc libother.a other.o
//#Link: -shared -Wl,--whole-archive libother.a -Wl,--no-whole-archive -o libo.so
//#Link: main.o -L. -lo -Wl,-rpath,$ORIGIN

//#Variant: cpu-and-jit-source
//#Targets: spir64_x86_64,spir64
//#Source: parts/kernel.cpp
//#Object: triple.o parts/triple.cpp
//#Link: main.o other.o kernel.cpp triple.o
//#Has: target=spir64_x86_64

//#Variant: cpu-and-jit-no-rdc -fno-sycl-rdc -Werror
//#Targets: spir64_x86_64,spir64
//#Link: main.o other.o

//#Variant: cpu-finished-by-the-compiler
//#Targets: spir64_x86_64
//#Object: finished.o parts/other_kernel.cpp -fno-sycl-rdc
//#Link: main.o finished.o

//#Variant: refused-option -Xs --no-such-option
//#Targets: spir64_x86_64
//#Link: other.o -fsycl-link
//#Error: cannot compile the spir64_x86_64 image of 'run_other_kernel(int)::AddsHundred'
//#Error: Unknown command line argument '--no-such-option'

//#Variant: undefined-function
//#Targets: spir64_x86_64
//#Object: kernel.o parts/kernel.cpp
//#Options: --allow undefined
//#Link: kernel.o -fsycl-link
//#Error: kernel.o: undefined device function 'triple(int)'
//#Error: opencl-aot failed

//#Variant: intel-gpus-by-option -Xs "-device bmg,pvc,dg2"
//#Targets: spir64_gen
//#Object: ranges.o parts/ranges.cpp
//#Link: -shared other.o ranges.o
//#SameBytes
//#Has: target=spir64_gen
//#Lacks: compile_target
//#NoRun: there is no GPU

//#Variant: intel-gpus-by-name -fsycl-device-code-split=per_kernel -fno-sycl-link-spirv
//#Targets: intel_gpu_pvc,intel_gpu_bmg_g21
//#Object: ranges.o parts/ranges.cpp
//#Link: -shared ranges.o
//#Has: entry=_ZTS6Reduce
//#SameCode
//#Has: compile_target
//#NoRun: there is no GPU
//#SameBytes

//#Variant: kernels-without-image -fno-sycl-link-spirv
//#Targets: intel_gpu_tgllp,intel_gpu_acm_g10
//#Link: main.o other.o
//#Images: 4
//#Lacks: Doubles
//#Warning: main.o: 'main::Doubles' is in no image, and cannot be launched: its code needs aspect fp64, which intel_gpu_tgllp lacks, and aspect fp64, which intel_gpu_acm_g10 lacks
//#Warning: 'main::Wide' is in no image, and cannot be launched: its code needs sub-group size 64
//#NoRun: there is no GPU
//#SameBytes

// The CPU has an image of each kernel, so there is nothing to warn of.
//#Variant: every-vendor -fsycl-max-parallel-link-jobs=2
//#Targets: intel_gpu_tgllp,nvidia_gpu_sm_80,amd_gpu_gfx90a,spir64_x86_64
//#Link: main.o other.o
//#Has: target=nvptx64
//#Has: target=amdgcn
//#Has: @reqd_sub_group_size
//#SameCode
//#SameBytes

//#Variant: nvidia-by-triple -Xsycl-target-backend --cuda-gpu-arch=sm_70 -g -O0
//#Targets: nvptx64-nvidia-cuda
//#CompileFlags: -Xsycl-target-backend --cuda-gpu-arch=sm_70 -g -O0 -DWIDTH=32
//#Link: main.o other.o
//#NoRun: there is no GPU
//#SameBytes

#include "parts/host.hpp"

#include <cmath>
#include <sycl/sycl.hpp>

#ifndef WIDTH
#define WIDTH 64
#endif

constexpr sycl::specialization_id<int> factor{3};
sycl::ext::oneapi::experimental::device_global<int> offset;

int main() {
  sycl::queue queue{sycl::cpu_selector_v};
  double *values = sycl::malloc_shared<double>(3, queue);
  float *floats = reinterpret_cast<float *>(values + 1);
  values[0] = 2, floats[0] = 1.5f, floats[1] = 0;
  const int ten = 10;
  queue.copy(&ten, offset).wait();

  queue.single_task<class Doubles>([=] { values[0] = std::pow(values[0], 0.5); }).wait();
  queue.submit([&](sycl::handler &handler) {
    handler.set_specialization_constant<factor>(5);
    handler.single_task<class Constants>([=](sycl::kernel_handler kernel) {
      const sycl::ext::oneapi::bfloat16 narrow = floats[0];
      floats[0] = narrow * kernel.get_specialization_constant<factor>() + offset + std::sin(floats[1]);
    });
  }).wait();
  queue.parallel_for<class Wide>(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(WIDTH)]] {
    const int sum = sycl::reduce_over_group(item.get_group(), 1, sycl::plus<>());
    if (item.get_local_id(0) == 0) floats[2] = sum;
  }).wait();
  return report(std::abs(values[0] - 1.41421356) < 1e-6 && floats[0] == 17.5f && floats[2] == 64 && run_other_kernel(7) == 107);
}
