// Kernels that need different resources. -DEDIT changes a number in Plain and one in the table of Table. -DSPILL makes Grows spill.
#include <sycl/sycl.hpp>

#ifdef EDIT
constexpr int NUMBER = 7;
#else
constexpr int NUMBER = 6;
#endif
#ifdef SPILL
constexpr int VALUES = 300;
#else
constexpr int VALUES = 8;
#endif

static constexpr int DIGITS[8] = {3, 1, 4, 1, 5, 9, 2, NUMBER};

class Plain;
class Table;
class Private;
class Local;
class Grows;

void run(sycl::queue &queue, float *data, int count) {
  const sycl::nd_range<1> range(64, 64);
  queue.single_task<Plain>([=] { data[0] = data[1] * NUMBER; });
  queue.single_task<Table>([=] { data[0] = DIGITS[count & 7]; });
  queue.single_task<Private>([=] {
    float own[3000];
    for (int i = 0; i < count; ++i) own[i] = data[i];
    data[0] = own[int(data[1])];
  });
  queue.parallel_for<Local>(range, [=](sycl::nd_item<1> item) {
    auto &shared = *sycl::ext::oneapi::group_local_memory_for_overwrite<float[256]>(item.get_group());
    shared[item.get_local_id(0)] = data[item.get_global_id(0)];
    sycl::group_barrier(item.get_group());
    data[item.get_global_id(0)] = shared[count];
  });
  queue.parallel_for<Grows>(range, [=](sycl::nd_item<1> item) {
    float *row = data + item.get_global_id(0) * count;
    float values[VALUES];
#pragma unroll
    for (int i = 0; i < VALUES; ++i) values[i] = row[i];
    for (int round = 0; round < count; ++round) {
#pragma unroll
      for (int i = 0; i < VALUES; ++i) values[i] = values[i] * values[(i + 7) % VALUES] + 1;
    }
#pragma unroll
    for (int i = 0; i < VALUES; ++i) row[i] = values[i];
  });
}
