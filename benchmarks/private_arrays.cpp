// Two private arrays with variable indexes, in unrolled loops. Intel's GPU compiler keeps them in registers only if
// the blocks of each loop are together in the image.
#include <sycl/sycl.hpp>

constexpr int LANES = 16, LENGTH = 16;

static void normalise(float (&values)[LENGTH], sycl::sub_group group) {
  float sum = 0;
#pragma unroll
  for (int i = 0; i < LENGTH; ++i) sum += values[i] = sycl::exp(values[i]);
  sum = sycl::reduce_over_group(group, sum, sycl::plus<>());
#pragma unroll
  for (int i = 0; i < LENGTH; ++i) values[i] /= sum;
}

// Moves the `count` largest of each work-item's numbers to the front.
void take_largest(sycl::queue &queue, float *numbers, size_t items, int count, bool normalises_first) {
  queue.parallel_for(sycl::nd_range<1>(items, LANES), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(LANES)]] {
    float *own = numbers + item.get_global_id(0) * LENGTH;
    float candidates[LENGTH];
#pragma unroll
    for (int i = 0; i < LENGTH; ++i) candidates[i] = own[i];
    if (normalises_first) normalise(candidates, item.get_sub_group());

    float winners[LENGTH];
#pragma unroll
    for (int i = 0; i < LENGTH; ++i) winners[i] = 0;
    for (int round = 0; round < count; ++round) {
      int best = 0;
      float largest = candidates[0];
#pragma unroll
      for (int i = 1; i < LENGTH; ++i)
        if (candidates[i] > largest) largest = candidates[i], best = i;
      candidates[best] = -1e30f;
      winners[round] = largest;
    }

    if (!normalises_first) normalise(winners, item.get_sub_group());
#pragma unroll
    for (int i = 0; i < LENGTH; ++i)
      if (i < count) own[i] = winners[i];
  });
}
