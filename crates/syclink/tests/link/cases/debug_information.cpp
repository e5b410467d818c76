// Debug information, whole and reduced.
//#CompileFlags: -g
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp

//#Variant: unoptimised -g -O0
//#AlsoWith: 2026.2
//#CompileFlags: -O0
//#Link: main.o kernel.o triple.o
//#SameCode
//#Holds: running_total
//#Holds: left_corner
//#Drops: never_called_method

//#Variant: optimised -g -O2
//#CompileFlags: -O2
//#Link: main.o kernel.o triple.o
//#SameCode
//#Holds: running_total

//#Variant: per-kernel -g -O2 -fsycl-device-code-split=per_kernel
//#CompileFlags: -O2
//#Link: main.o kernel.o triple.o
//#SameCode
//#SameBytes

//#Variant: lines -g -O2
//#CompileFlags: -O2
//#Options: --device-debug=lines
//#Link: main.o kernel.o triple.o
//#Holds: main.cpp
//#Holds: inlined_helper
//#Drops: running_total
//#Drops: left_corner

//#Variant: none -g -O2
//#CompileFlags: -O2
//#Options: --device-debug=none
//#Link: main.o kernel.o triple.o
//#Drops: main.cpp
//#Drops: NonSemantic

#include "parts/check.hpp"

int run_kernel(int);

namespace shapes {
enum class Colour : short { red = -1, green = 7 };
struct Base {
  unsigned flag : 3;
  static const int sides = 4;
};
template <typename T, int N, typename... Rest> struct Box : Base {
  using Corner = T[N];
  Corner left_corner;
  const volatile Box *next;
  T Box::*member;
  union {
    Colour colour;
    sycl::float2 pair;
  };
  T area() const { return left_corner[0] * left_corner[N - 1] * sides; }
  void never_called_method();
};
} // namespace shapes

constexpr int offsets[] = {3, 5, 8};

[[gnu::always_inline]] inline int inlined_helper(int &value, int step) { return value += offsets[step % 3]; }

[[gnu::noinline]] auto local_type(int x) {
  struct Local {
    int inner;
  };
  return Local{x + 1};
}

int main() {
  int *data = sycl::malloc_shared<int>(2, queue());
  data[0] = 4;
  queue().single_task([=] {
    shapes::Box<int, 2, char, long> box{{1}, {data[0], 2}, nullptr, nullptr, {shapes::Colour::green}};
    int running_total = box.area();
    for (int step = 0; step < data[0]; ++step) inlined_helper(running_total, step);
    data[1] = running_total;
  }).wait();
  queue().single_task([=] { data[0] = local_type(data[0]).inner; }).wait();
  EXPECT(run_kernel(data[0]) == 15 && data[1] == 51);
  return finish();
}
