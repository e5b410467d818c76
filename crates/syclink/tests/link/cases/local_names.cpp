// Local functions of one name in two objects, whose unused parameters the compiler removes and lists.
//#Object: main.o
//#Object: other.o -DOTHER
//#Link: main.o other.o
//#Has: _ZL6helperii=

//#Variant: per-source
//#Images: 2

//#Variant: one-image -fsycl-device-code-split=off
//#Has: _ZL6helperii.

#include "parts/check.hpp"

int run_other(int x);

#ifdef OTHER
[[gnu::noinline]] static int helper(int x, int) { return x + 1; }

int run_other(int x) {
  return on_device<class Other>([=] { return helper(x, x); });
}
#else
[[gnu::noinline]] static int helper(int, int y) { return y * 3; }

int main(int count, char **) {
  EXPECT(on_device<class Main>([=] { return helper(count, count); }) == 3 && run_other(count) == 2);
  return finish();
}
#endif
