// The kinds of object that carry device code.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp
//#Object: new_main.o --offload-new-driver
//#Object: new_kernel.o parts/kernel.cpp --offload-new-driver
//#Object: new_triple.o parts/triple.cpp --offload-new-driver

//#Variant: new-model
//#Link: --offload-new-driver new_main.o new_kernel.o new_triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: new-model-options

//#Variant: new-model-options --offload-compress -Xs -cl-mad-enable -Xsycl-target-linker -cl-no-signed-zeros
//#Object: large.o parts/other_kernel.cpp -O0
//#Link: --offload-new-driver new_main.o new_kernel.o new_triple.o large.o
//#StockLink: main.o kernel.o triple.o large.o
//#Differs: new-model-options
//#Compressed
//#Has: link-options=-cl-no-signed-zeros

//#Variant: new-model-external-functions -fno-sycl-remove-unused-external-funcs -fsycl-device-code-split=off
//#Link: --offload-new-driver new_main.o new_kernel.o new_triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: new-model-options
//#Images: 1
//#Has: entry=_Z6triplei

//#Variant: new-model-archive
//#Shell: ar rc libnew.a new_kernel.o new_triple.o; ar rc libold.a kernel.o triple.o
//#Link: --offload-new-driver new_main.o libnew.a
//#StockLink: main.o libold.a
//#Differs: new-model-archives

//#Variant: new-objects-old-driver
//#Link: main.o new_kernel.o triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: mixed-models

//#Variant: old-objects-new-driver
//#Link: --offload-new-driver main.o kernel.o new_triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: mixed-models

//#Variant: joined-by-ld
//#Shell: ld -r kernel.o triple.o -o joined.o
//#Link: main.o joined.o
//#StockLink: main.o kernel.o triple.o
//#Differs: joined-objects

//#Variant: relocatable
//#NotWith2026: the script links the installed runtime
//#Link: -r main.o kernel.o triple.o -o all.o
//#Shell: icpx all.o -lsycl -o app
//#Images: 1

//#Variant: finished-images
//#Link: -fsycl-link -fPIC kernel.o triple.o -o device.o
//#Shell: objcopy -R '__CLANG_OFFLOAD_BUNDLE__*' -R .tgtsym kernel.o host.o
//#Link: main.o host.o device.o
//#StockLink: main.o host.o -Wl,device.o
//#Differs: finished-objects
//#Has: CallsTriple

//#Variant: link-time-optimised -flto -fuse-ld=lld
//#Object: lto_kernel.o parts/kernel.cpp -flto
//#Link: main.o lto_kernel.o triple.o

//#Variant: spirv-object
//#Object: spirv_triple.o parts/triple.cpp -fsycl-device-obj=spirv
//#Link: main.o kernel.o spirv_triple.o
//#Delegates: spirv-input

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
