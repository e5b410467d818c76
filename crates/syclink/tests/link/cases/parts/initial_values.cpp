// Device globals with initial values, of two alignments.
#include <sycl/sycl.hpp>

struct alignas(32) Aligned {
  int values[8];
};
sycl::ext::oneapi::experimental::device_global<int> start{42};
sycl::ext::oneapi::experimental::device_global<Aligned> aligned{Aligned{{7, 8}}};

void run(sycl::handler &handler, int *values) {
  handler.single_task<class Starts>([values] { values[0] = start, values[1] = aligned.get().values[1]; });
}
