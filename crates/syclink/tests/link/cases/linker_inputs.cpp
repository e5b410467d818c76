// Inputs and members that only the host linker's own rules reveal.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp
//#Object: other.o parts/other_kernel.cpp
//#Shell: ar rc libk.a kernel.o triple.o other.o

// The forecast does not read expressions, so the output corrects it and the link is made again.
//#Variant: member-taken-unforeseen
//#Link: main.o -Wl,--defsym,alias=_Z16run_other_kerneli libk.a
//#Has: AddsHundred

//#Variant: member-left-unforeseen
//#Link: main.o -u _Z16run_other_kerneli -Wl,--defsym,_Z16run_other_kerneli=0 libk.a
//#Lacks: AddsHundred

// The symbols of host bitcode are not read either.
//#Variant: archive-after-lto-object -flto
//#Object: lto_main.o -flto
//#Link: lto_main.o libk.a
//#Lacks: AddsHundred

//#Variant: compressed-lto-object -flto
//#Object: lto_triple.o parts/triple.cpp -flto --offload-compress
//#Link: main.o kernel.o lto_triple.o

//#Variant: new-model-lto-object -flto
//#Object: new_triple.o parts/triple.cpp -flto --offload-new-driver
//#Link: --offload-new-driver main.o kernel.o new_triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: mixed-models

//#Variant: spirv-member
//#Object: spirv_triple.o parts/triple.cpp -fsycl-device-obj=spirv
//#Shell: ar rc libspirv.a spirv_triple.o
//#Link: main.o kernel.o libspirv.a
//#Delegates: spirv-input

//#Variant: member-needed-by-shared-library
//#Shell: echo 'int run_other_kernel(int); int use() { return run_other_kernel(1); }' > use.cpp
//#Shell: icpx -shared -fPIC use.cpp -o libuse.so
//#Link: main.o ./libuse.so libk.a
//#Has: AddsHundred

//#Variant: saved-state
//#Shell: ar rc libother.a other.o
//#Link: main.o -Wl,--push-state,--whole-archive libother.a -Wl,--pop-state kernel.o triple.o
//#Has: AddsHundred

//#Variant: objects-as-archive -fuse-ld=lld
//#Link: main.o triple.o -Wl,--start-lib kernel.o other.o -Wl,--end-lib
//#StockLink: main.o libk.a
//#Differs: hidden-inputs
//#Lacks: AddsHundred

//#Variant: linker-response-file
//#Shell: printf '%s\r\n' '-L . -l k' > linker.rsp
//#Link: main.o -Wl,@linker.rsp
//#StockLink: main.o libk.a
//#Differs: hidden-inputs

//#Variant: long-line
//#Shell: for i in $(seq 20000); do echo "-Wl,--defsym,symbol_$i=0"; done > long.rsp
//#Link: main.o libk.a @long.rsp

//#Variant: raw-data
//#Shell: printf '\x89PNG\0' > picture
//#Link: main.o libk.a -Wl,-b,binary,picture,-b,elf64-x86-64,-z,noexecstack

//#Variant: response-file-cycle
//#Shell: echo @loop.rsp > loop.rsp
//#Link: main.o @loop.rsp
//#Error: loop.rsp: response files form a cycle

//#Variant: source-with-error
//#Shell: echo 'int broken = nowhere;' > broken.cpp
//#Link: main.o libk.a broken.cpp
//#Error: broken.cpp:1:14: error

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
