// Local functions of one name in two objects, whose unused parameters the compiler removes and lists.
//#Object: main.o
//#Object: other.o -DOTHER
//#Link: main.o other.o
//#Has: _ZL6helperii=

//#Variant: per-source
//#Images: 2

//#Variant: one-image -fsycl-device-code-split=off
//#Has: _ZL6helperii.

//#Variant: nvidia -fsycl-device-code-split=off
//#Targets: nvidia_gpu_sm_80
//#CompileFlags: -DVARIABLES
//#Has: @global_id_mapping
//#NoRun: there is no GPU

#include "parts/check.hpp"

#ifdef VARIABLES
static sycl::ext::oneapi::experimental::device_global<int> counter;
#define COUNT counter++, sycl::ext::oneapi::experimental::printf("%d", counter.get())
#else
#define COUNT
#endif

int run_other(int x);

#ifdef OTHER
[[gnu::noinline]] static int helper(int x, int) { COUNT; return x + 1; }

int run_other(int x) {
  return on_device<class Other>([=] { return helper(x, x); });
}
#else
[[gnu::noinline]] static int helper(int, int y) { COUNT; return y * 3; }

int main(int count, char **) {
  EXPECT(on_device<class Main>([=] { return helper(count, count); }) == 3 && run_other(count) == 2);
  return finish();
}
#endif
