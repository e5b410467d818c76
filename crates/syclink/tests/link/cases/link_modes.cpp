// Flags that change the shape of the compiler's plan.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp

//#Variant: relocatable-linked-again
//#Link: -r kernel.o triple.o -o finished.o
//#Link: main.o finished.o
//#StockLink: main.o -Wl,finished.o
//#Differs: finished-objects
//#Images: 2

//#Variant: device-link-of-a-source
//#Source: parts/triple.cpp
//#Link: -fsycl-link kernel.o triple.cpp -o device.o
//#Shell: icpx main.o kernel.o device.o -lsycl -o app

//#Variant: device-link-for-two-targets -fsycl-targets=spir64,spirv64 -Xsycl-target-backend=spirv64 -cl-mad-enable
//#Source: parts/triple.cpp
//#Link: -fsycl-link -fno-sycl-remove-unused-external-funcs triple.cpp -o device.o
//#Images: 2
//#NoRun: there is no host link

//#Variant: bundled-sources
//#Source: parts/triple.cpp
//#Shell: icpx -fsycl -E -DINDIRECT triple.cpp -o indirect.ii; icpx -fsycl -c -emit-llvm -DMULTIPLY triple.cpp -o multiply.bc
//#Shell: echo '.section .note.GNU-stack' > empty.s
//#Link: main.o kernel.o indirect.ii multiply.bc empty.s

//#Variant: separate-preprocessor -no-integrated-cpp
//#Source: parts/triple.cpp
//#Link: main.o kernel.o triple.cpp

//#Variant: no-device-libraries -fno-sycl-device-lib=all -fno-sycl-instrument-device-code -Wno-deprecated
//#Link: main.o kernel.o triple.o

//#Variant: some-device-libraries -fno-sycl-device-lib=libm-fp64 -fsycl-device-lib-jit-link -Wno-deprecated
//#Link: main.o kernel.o triple.o

//#Variant: huge-device-code-with-lld -flink-huge-device-code -fuse-ld=lld
//#Link: main.o kernel.o triple.o
//#Shell: readelf -SW app | grep -q OFFLOAD_DEVICE_CODE

//#Variant: dumped-images -save-offload-code=images
//#Shell: mkdir images
//#Link: main.o kernel.o triple.o
//#Shell: spirv-val images/*.spv

//#Variant: target-without-code -fsycl-targets=spirv64
//#Options: --allow target
//#Link: main.o kernel.o triple.o
//#Warning: do not contain expected 'spirv64-unknown-unknown' target
//#Has: target=spirv64
//#Lacks: entry=
//#NoRun: it has no kernel

//#Variant: forced-target -fsycl-targets=spirv64 -fsycl-force-target=spir64
//#Link: main.o kernel.o triple.o
//#Images: 1
//#Has: target=spirv64
//#NoRun: the runtime takes no image for this target

//#Variant: saved-temporaries -save-temps
//#Link: main.o kernel.o triple.o
//#HandsOver: save-temps

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
