// A target that is compiled at link time.
//#CompileFlags: -fsycl-targets=spir64_x86_64
//#Object: main.o
//#Object: other.o parts/other_kernel.cpp
//#Link: -fsycl-targets=spir64_x86_64 main.o other.o

//#Variant: cpu
//#HandsOver: aot
//#Has: target=spir64_x86_64

//#Variant: refused
//#Error: spir64_x86_64
//#Error: never

#include "parts/host.hpp"

int main() { return report(run_other_kernel(7) == 107); }
