// A program without kernels still registers one empty image.
//#Variant: empty-module
//#Object: main.o
//#Link: main.o
//#Images: 1
//#Lacks: entry=

//#Variant: host-object
//#Object: main.o -fno-sycl
//#Link: main.o
//#Images: 1

//#Variant: unused-function
//#Object: main.o
//#Object: triple.o parts/triple.cpp
//#Link: main.o triple.o
//#Lacks: entry=

#include "parts/host.hpp"

int main() { return report(true); }
