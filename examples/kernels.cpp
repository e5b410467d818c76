#include <sycl/sycl.hpp>

// With -fsycl-host-compiler, a kernel needs a name.
class SumOfSquares;

// The sum of the first `count` squares, from the device.
extern "C" long sum_of_squares(int count) {
  sycl::queue queue;
  long *sum = sycl::malloc_shared<long>(1, queue);
  queue.single_task<SumOfSquares>([=] {
    *sum = 0;
    for (long i = 1; i <= count; ++i) *sum += i * i;
  }).wait();
  const long result = *sum;
  sycl::free(sum, queue);
  return result;
}
