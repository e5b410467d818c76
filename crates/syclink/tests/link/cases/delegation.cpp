// What the stock tools finish, for single images or for the whole link.
//#Object: main.o
//#Object: triple.o parts/triple.cpp
//#Object: other.o parts/other_kernel.cpp

//#Variant: other-debug-form -g -O0 -Xspirv-translator -spirv-debug-info-version=ocl-100
//#Object: kernel.o parts/kernel.cpp -g
//#Link: main.o kernel.o triple.o other.o
//#Delegates: spirv-unsupported
//#SameBytes

//#Variant: refused -g -Xspirv-translator -spirv-debug-info-version=ocl-100
//#Object: kernel.o parts/kernel.cpp -g
//#Link: main.o kernel.o triple.o other.o
//#Error: kernel.o
//#Error: debug information in another form
//#Error: never

//#Variant: sanitizer -Xarch_device -fsanitize=address
//#Object: kernel.o parts/kernel.cpp -Xarch_device -fsanitize=address
//#Link: main.o kernel.o triple.o other.o
//#Delegates: sanitizer
//#Has: sanUsed

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21 && run_other_kernel(7) == 107); }
