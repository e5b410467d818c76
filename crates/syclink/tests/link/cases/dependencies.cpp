// A kernel in one image calls a function in another.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: indirect.o parts/triple.cpp -DINDIRECT
//#Object: multiply.o parts/triple.cpp -DMULTIPLY

//#Variant: one-program -fsycl-allow-device-image-dependencies
//#AlsoWith: 2026.2
//#Link: main.o kernel.o indirect.o multiply.o
//#Images: 3
//#Has: [SYCL/imported symbols]

//#Variant: per-kernel -fsycl-allow-device-image-dependencies -fsycl-device-code-split=per_kernel
//#Link: main.o kernel.o indirect.o multiply.o

//#Variant: one-image -fsycl-allow-device-image-dependencies -fsycl-device-code-split=off
//#Link: main.o kernel.o indirect.o multiply.o
//#Lacks: [SYCL/imported symbols]

//#Variant: shared-libraries -fsycl-allow-device-image-dependencies
//#Link: -shared multiply.o -o libmultiply.so
//#Link: -shared indirect.o -o libtriple.so
//#Link: -shared kernel.o -o libk.so
//#Link: main.o -L. -Wl,--no-as-needed -lk -ltriple -lmultiply -Wl,-rpath,$ORIGIN

//#Variant: missing-export -fsycl-allow-device-image-dependencies
//#Link: main.o kernel.o indirect.o
//#Error: no image exports 'multiply(int, int)', which the image of 'triple(int)' imports

//#Variant: missing-export-allowed -fsycl-allow-device-image-dependencies
//#Options: --allow undefined
//#Link: main.o kernel.o indirect.o
//#Warning: no image exports
//#RunFails: No device image found for external symbol _Z8multiplyii

//#Variant: undefined-function
//#Options: --allow undefined=_Z8multiplyii
//#Link: main.o kernel.o indirect.o
//#Warning: multiply(int, int)
//#RunFails: _Z8multiplyii

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
