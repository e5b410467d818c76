// Annotated functions are listed in an array that keeps them in every image's bitcode.
//#Object: main.o
//#Link: main.o

//#Variant: per-kernel -fsycl-device-code-split=per_kernel
//#Images: 2

#include "parts/check.hpp"

[[clang::annotate("of a function"), gnu::noinline]] int halved(int x) { return x / 2; }

int main() {
  int *input = shared<int>();
  *input = 8;
  EXPECT(on_device<class Calls>([=] { return halved(*input); }) == 4);
  EXPECT(on_device<class DoesNot>([=] { return *input; }) == 8);
  return finish();
}
