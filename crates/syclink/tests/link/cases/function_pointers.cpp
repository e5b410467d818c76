// An indirect call reaches the functions that are marked for it and have its type.
//#CompileFlags: -Xclang -fsycl-allow-func-ptr
//#SameCode
//#Object: main.o
//#Link: main.o

//#Variant: per-source

//#Variant: per-kernel -fsycl-device-code-split=per_kernel

#include "parts/check.hpp"

[[intel::device_indirectly_callable]] int add(int x, int y) { return x + y; }
[[intel::device_indirectly_callable]] int subtract(int x, int y) { return x - y; }

int main() {
  using Operation = int (*)(int, int);
  Operation *operations = shared<Operation>(2);
  int *results = shared<int>(2);
  queue().single_task<class StoresAndCalls>([=] {
    operations[results[0]] = add;
    operations[1 - results[0]] = subtract;
    results[0] = operations[0](5, 3);
    results[1] = operations[1](5, 3);
  }).wait();
  EXPECT(results[0] == 8 && results[1] == 2);
  EXPECT(on_device<class CallsNothing>([] { return 1; }) == 1);
  return finish();
}
