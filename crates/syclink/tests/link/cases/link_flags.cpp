// Flags that change the images or their options.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp
//#Object: other.o parts/other_kernel.cpp
//#Link: main.o kernel.o triple.o other.o

// The other images are too small to be compressed.
//#Variant: compress --offload-compress -fsycl-device-code-split=off
//#Compressed
//#SameBytes

//#Variant: compression-level --offload-compress --offload-compression-level=19 -fsycl-device-code-split=off
//#Compressed

//#Variant: back-end-options -Xs "-cl-mad-enable -cl-no-signed-zeros" -Xscl-denorms-are-zero
//#Has: -cl-mad-enable -cl-no-signed-zeros -cl-denorms-are-zero

//#Variant: options-for-one-target -fsycl-targets=spir64 -Xsycl-target-backend=spir64 -cl-mad-enable
//#Has: -cl-mad-enable

//#Variant: linker-options -Xsycl-target-linker -cl-no-signed-zeros
//#Has: link-options=-cl-no-signed-zeros

//#Variant: debug-flag-alone -g -Rno-debug-disables-optimization
//#Has: compile-options=-g

//#Variant: compile-fast -ftarget-compile-fast
//#Has: -ftarget-compile-fast

//#Variant: huge-device-code -flink-huge-device-code
//#Shell: readelf -SW app | grep -q OFFLOAD_DEVICE_CODE

//#Variant: no-instrumentation -fno-sycl-instrument-device-code

//#Variant: parallel-jobs -fsycl-max-parallel-link-jobs=4

//#Variant: external-functions -fno-sycl-remove-unused-external-funcs
//#Has: [SYCL/exported symbols]
//#Has: entry=_Z6triplei

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21 && run_other_kernel(7) == 107); }
