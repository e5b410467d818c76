// A pipe between host and kernel is listed in the image.
//#Object: main.o
//#Link: main.o
//#Has: [SYCL/host pipes]
//#NoRun: only FPGAs have host pipes

//#Variant: plain

#include <sycl/ext/intel/experimental/pipes.hpp>
#include <sycl/sycl.hpp>

using Pipe = sycl::ext::intel::experimental::pipe<class Numbers, int>;

int main() {
  sycl::queue queue;
  queue.single_task<class Writes>([] { Pipe::write(1); });
  return Pipe::read(queue);
}
