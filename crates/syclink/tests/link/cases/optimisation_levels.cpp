// An image states the level at which its entry points were built.
//#Object: main.o
//#Object: triple.o parts/triple.cpp
//#Object: other.o parts/other_kernel.cpp

//#Variant: mixed
//#Object: kernel.o parts/kernel.cpp -O0
//#Link: main.o kernel.o triple.o other.o
//#Images: 2
//#Has: optLevel=1|0
//#Has: optLevel=1|2

//#Variant: callees-do-not-count
//#Object: kernel.o parts/kernel.cpp
//#Object: triple3.o parts/triple.cpp -O3
//#Link: main.o kernel.o triple3.o other.o
//#Lacks: optLevel=1|3

//#Variant: one-image -fsycl-device-code-split=off
//#Object: kernel.o parts/kernel.cpp -O0
//#Link: main.o kernel.o triple.o other.o
//#Images: 1
//#Has: optLevel=1|0
//#Warning: level

//#Variant: overridden
//#Options: --device-opt-level=2
//#Object: kernel.o parts/kernel.cpp
//#Object: kernel3.o parts/kernel.cpp -O3
//#Link: main.o kernel3.o triple.o other.o
//#StockLink: main.o kernel.o triple.o other.o
//#Differs: device-opt-level
//#Lacks: optLevel=1|3

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21 && run_other_kernel(7) == 107); }
