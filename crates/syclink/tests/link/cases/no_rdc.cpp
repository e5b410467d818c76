// With -fno-sycl-rdc each object is linked by itself.
//#Object: main.o
//#Object: other.o parts/other_kernel.cpp

//#Variant: objects -fno-sycl-rdc
//#Link: main.o other.o
//#Images: 2

//#Variant: archive -fno-sycl-rdc
//#Shell: ar rc libk.a other.o
//#Link: main.o libk.a

#include "parts/host.hpp"

int main() { return report(run_other_kernel(7) == 107); }
