// Work-items that cooperate: indices, atomics, local memory, and group and sub-group operations.
//#SameCode
//#Object: main.o
//#Link: main.o

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised
//#AlsoWith: 2026.2

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

#include "parts/check.hpp"

constexpr int items = 64, group_size = 16;
const sycl::nd_range<1> grid(items, group_size);

// Every work-item must find all its results true.
template <typename Function> void all_hold(const char *what, Function function) {
  auto *results = shared<decltype(function(std::declval<sycl::nd_item<1>>()))>(items);
  queue().parallel_for(grid, [=](sycl::nd_item<1> item) { results[item.get_global_id(0)] = function(item); }).wait();
  for (int item = 0; item < items; ++item)
    for (size_t i = 0; i < results->size(); ++i) expect(results[item][i], what, i);
}

void indices() {
  int *cells = shared<int>(2 * 4 * 6);
  queue().parallel_for(sycl::nd_range<3>({2, 4, 6}, {1, 2, 3}), [=](sycl::nd_item<3> item) {
    const size_t last = item.get_group(2) * item.get_local_range(2) + item.get_local_id(2);
    cells[item.get_global_linear_id()] = (item.get_global_id(0) * item.get_global_range(1) + item.get_global_id(1)) * 6 + last;
  }).wait();
  for (int i = 0; i < 48; ++i) expect(cells[i] == i, "indices", i);

  sycl::buffer<int, 2> buffer({3, 5});
  queue().submit([&](sycl::handler &handler) {
    sycl::accessor cell(buffer, handler, sycl::write_only);
    handler.parallel_for(buffer.get_range(), [=](sycl::item<2> item) { cell[item] = 10 * item[0] + item[1]; });
  });
  EXPECT(sycl::host_accessor(buffer)[2][4] == 24);
}

template <typename T, sycl::memory_order Order = sycl::memory_order::relaxed>
using Atomic = sycl::atomic_ref<T, Order, sycl::memory_scope::device>;

template <typename T> void atomics() {
  T *cells = shared<T>(9);
  cells[2] = cells[7] = 127;
  queue().parallel_for(grid, [=](sycl::nd_item<1> item) {
    const T mine = item.get_global_id(0) + 1;
    Atomic<T>(cells[0]).fetch_add(mine);
    Atomic<T, sycl::memory_order::acq_rel>(cells[1]).fetch_max(mine);
    Atomic<T>(cells[2]).fetch_min(mine);
    Atomic<T, sycl::memory_order::seq_cst> counter(cells[3]);
    for (T seen = counter.load(); !counter.compare_exchange_strong(seen, seen + 2);) {}
    Atomic<T>(cells[4]).exchange(5);
    Atomic<T>(cells[5]).store(6);
    sycl::atomic_fence(sycl::memory_order::release, sycl::memory_scope::device);
    if constexpr (std::is_integral_v<T>) {
      Atomic<T>(cells[6]).fetch_or(mine);
      Atomic<T>(cells[7]).fetch_and(mine | 8);
      Atomic<T>(cells[8]).fetch_xor(mine);
    }
  }).wait();
  const T expected[] = {2080, 64, 1, 128, 5, 6, 127, 8, 64};
  for (int i = 0; i < (std::is_integral_v<T> ? 9 : 6); ++i) expect(cells[i] == expected[i], "atomics", i);
}

template <typename Group> auto collectives(Group group) {
  const int id = group.get_local_linear_id(), size = group.get_local_linear_range();
  return all<bool>(sycl::reduce_over_group(group, id, sycl::plus<>()) == size * (size - 1) / 2,
                   sycl::reduce_over_group(group, id * 0.5f, sycl::maximum<>()) == (size - 1) * 0.5f,
                   sycl::reduce_over_group(group, 5ul + id, sycl::minimum<>()) == 5,
                   sycl::reduce_over_group(group, id, sycl::bit_or<>()) == size - 1,
                   sycl::inclusive_scan_over_group(group, 2, sycl::plus<>()) == 2 * id + 2,
                   sycl::exclusive_scan_over_group(group, 1.0, sycl::plus<>()) == id,
                   sycl::group_broadcast(group, id + 7, 1) == 8, sycl::any_of_group(group, id == 1),
                   !sycl::all_of_group(group, id == 1), sycl::none_of_group(group, id < 0));
}

void groups() {
  all_hold("group", [](sycl::nd_item<1> item) { return collectives(item.get_group()); });
  all_hold("sub-group", [](sycl::nd_item<1> item) { return collectives(item.get_sub_group()); });
  all_hold("shuffles", [](sycl::nd_item<1> item) {
    const sycl::sub_group group = item.get_sub_group();
    const int id = group.get_local_linear_id(), size = group.get_local_linear_range();
    sycl::group_barrier(group);
    return all<bool>(sycl::select_from_group(group, 3 * id, size - 1 - id) == 3 * (size - 1 - id),
                     sycl::permute_group_by_xor(group, float(id), 1) == (id ^ 1),
                     sycl::shift_group_left(group, long(id), 1) == id + 1 || id == size - 1,
                     sycl::shift_group_right(group, id, 1) == id - 1 || id == 0,
                     sycl::ext::oneapi::group_ballot(group, id % 2).count() == unsigned(size / 2));
  });
}

void local_memory() {
  all_hold("static local memory", [](sycl::nd_item<1> item) {
    auto &cells = *sycl::ext::oneapi::group_local_memory<int[group_size + 1]>(item.get_group());
    const int id = item.get_local_id(0);
    cells[id] = item.get_global_id(0);
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(cells[group_size])++;
    sycl::group_barrier(item.get_group());
    return all<bool>(cells[id ^ 1] == int(item.get_global_id(0) ^ 1), cells[group_size] == group_size);
  });

  int *cells = shared<int>(items);
  queue().submit([&](sycl::handler &handler) {
    sycl::local_accessor<int> scratch(group_size, handler);
    handler.parallel_for(grid, [=](sycl::nd_item<1> item) {
      scratch[item.get_local_id(0)] = item.get_global_id(0);
      sycl::group_barrier(item.get_group());
      cells[item.get_global_id(0)] = scratch[group_size - 1 - item.get_local_id(0)];
    });
  }).wait();
  for (int i = 0; i < items; ++i) expect(cells[i] == (i ^ (group_size - 1)), "local accessor", i);

  queue().submit([&](sycl::handler &handler) {
    handler.parallel_for_work_group(sycl::range(items / group_size), sycl::range(group_size), [=](sycl::group<1> group) {
      int base = 100 * group.get_group_id(0);
      group.parallel_for_work_item([&](sycl::h_item<1> item) { cells[item.get_global_id(0)] = base + item.get_local_id(0); });
    });
  }).wait();
  for (int i = 0; i < items; ++i) expect(cells[i] == i / group_size * 100 + i % group_size, "hierarchical", i);
}

int main() {
  indices();
  atomics<int>();
  atomics<unsigned long>();
  atomics<float>();
  groups();
  local_memory();
  return finish();
}
