// Kernels for SYCLBIN files, which are found by their names. Each fills `values` from `start` on.
#include <sycl/sycl.hpp>

#define KERNEL \
  extern "C" SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((sycl::ext::oneapi::experimental::nd_range_kernel<1>)) void

static int position() { return sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_global_linear_id(); }

#if defined(IMPORTS)
SYCL_EXTERNAL int triple(int);
KERNEL tripled(int *values, int start) { values[position()] = triple(start + position()); }
#elif defined(NARROWS)
// bfloat16 has eight significant bits, so from 256 on only even numbers are left.
KERNEL NARROWS(int *values, int start) { values[position()] = sycl::ext::oneapi::bfloat16(float(start + position())); }
#else
KERNEL ramp(int *values, int start) { values[position()] = start + position(); }
#endif
