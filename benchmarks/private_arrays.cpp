// Two private arrays with variable indexes, in unrolled loops. Intel's GPU compiler keeps them in registers only if
// the blocks of each loop are together in the image.
#include <sycl/sycl.hpp>

constexpr int LANES = 16;

template <typename Combine> static float over_lanes(sycl::sub_group group, float value, Combine combine) {
#pragma unroll
  for (int distance = LANES / 2; distance > 0; distance >>= 1)
    value = combine(value, sycl::permute_group_by_xor(group, value, distance));
  return value;
}

template <int LENGTH> static void normalise(float (&values)[LENGTH], int count, sycl::sub_group group) {
  float largest = 0, sum = 0;
#pragma unroll
  for (int i = 0; i < LENGTH; ++i)
    if (i < count) largest = sycl::fmax(largest, values[i]);
  largest = over_lanes(group, largest, sycl::maximum<>());
#pragma unroll
  for (int i = 0; i < LENGTH; ++i)
    if (i < count) sum += values[i] = sycl::exp(values[i] - largest);
  sum = over_lanes(group, sum, sycl::plus<>());
#pragma unroll
  for (int i = 0; i < LENGTH; ++i)
    if (i < count) values[i] /= sum;
}

// Moves the `count` largest of each work-item's numbers to the front.
template <int LENGTH> void take_largest(sycl::queue &queue, float *numbers, size_t items, int count, bool normalises_first) {
  queue.parallel_for(sycl::nd_range<1>(items, LANES), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(LANES)]] {
    const sycl::sub_group group = item.get_sub_group();
    float *own = numbers + item.get_global_id(0) * LENGTH;
    float candidates[LENGTH];
#pragma unroll
    for (int i = 0; i < LENGTH; ++i) candidates[i] = own[i];
    if (normalises_first) normalise(candidates, LENGTH, group);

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
      winners[round] = over_lanes(group, largest, sycl::maximum<>());
    }

    if (!normalises_first) normalise(winners, count - item.get_local_id(0), group);
#pragma unroll
    for (int i = 0; i < LENGTH; ++i)
      if (i < count) own[i] = winners[i];
  });
}

// At this length the two arrays only just fit.
template void take_largest<20>(sycl::queue &, float *, size_t, int, bool);
