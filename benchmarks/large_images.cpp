// 200 kernels that each read one large table. Split per kernel, their images hold more than 3 GB together.
// The program runs the first and the last kernel, uses host data of each kind, and prints "ok".
#include <sycl/sycl.hpp>

#include <cstdio>
#include <utility>

#define TEN(text) text text text text text text text text text text
#define ROW(name) name TEN(TEN(TEN(TEN("012345"))))
#define ROWS(name) ROW(name "a"), ROW(name "b"), ROW(name "c"), ROW(name "d"), ROW(name "e"), ROW(name "f"), ROW(name "g"), ROW(name "h")

constexpr int kernels = 200;
constexpr char table[][60003] = {ROWS("0"), ROWS("1"), ROWS("2"), ROWS("3"), ROWS("4"), ROWS("5"), ROWS("6"), ROWS("7"), ROWS("8")};

int row = 71, column = 1, kernels_run;

template <int Id> bool run(sycl::queue &queue, int *data) {
  data[0] = row, data[1] = column, ++kernels_run;
  queue.single_task([=] { data[0] = table[data[0]][data[1]] + Id; }).wait();
  return data[0] == 'h' + Id;
}

template <int... Ids> bool run_ends(std::integer_sequence<int, Ids...>) {
  static bool (*volatile const all[])(sycl::queue &, int *) = {run<Ids>...};
  sycl::queue queue;
  int *data = sycl::malloc_shared<int>(2, queue);
  return all[0](queue, data) && all[kernels - 1](queue, data) && kernels_run == 2;
}

int main() { std::puts(run_ends(std::make_integer_sequence<int, kernels>{}) ? "ok" : "WRONG"); }
