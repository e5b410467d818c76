#include <sycl/sycl.hpp>

namespace oneapi = sycl::ext::oneapi;

SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((oneapi::experimental::nd_range_kernel<1>))
void saxpy(float a, const float *x, float *y) {
  const size_t i = oneapi::this_work_item::get_nd_item<1>().get_global_id(0);
  y[i] += a * x[i];
}
