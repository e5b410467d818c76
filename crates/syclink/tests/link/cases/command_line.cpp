// The ways in which users write a link command.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp

//#Variant: plain
//#Link: main.o kernel.o triple.o
//#Images: 1
//#Has: CallsTriple
//#Has: compile-options=-ftarget-register-alloc-mode=

//#Variant: response-file
//#Shell: mv kernel.o 'the kernel.o'; mv triple.o "it's.o"
//#Shell: printf '%s\r\n' 'main.o "the kernel.o"' '@inner.rsp' > outer.rsp; printf '%s\r\n' "it\\'s.o" > inner.rsp
//#Link: @outer.rsp

//#Variant: flags-in-response-file
//#Shell: echo "-Xs '-cl-mad-enable' main.o kernel.o triple.o" > link.rsp
//#Link: @link.rsp
//#Has: -cl-mad-enable

//#Variant: odd-paths
//#Shell: mkdir 'dé jà $vu'; mv kernel.o 'dé jà $vu/größe "1".o'; ar rc 'dé jà $vu/libé.a' triple.o
//#Link: main.o 'dé jà $vu/größe "1".o' '-Ldé jà $vu' -lé -o 'dé jà $vu/l app'
//#Shell: mv 'dé jà $vu/l app' app

//#Variant: library-by-name
//#Shell: mkdir lib; ar rc lib/libk.a kernel.o triple.o
//#Link: main.o -L lib -l k

//#Variant: library-by-file-name
//#Shell: ar rc kernels.lib kernel.o triple.o
//#Link: main.o -L. -l:kernels.lib

//#Variant: archive-through-wl
//#Shell: ar rc libk.a kernel.o triple.o
//#Link: main.o -Wl,--start-group,libk.a,--end-group

//#Variant: library-through-wl
//#Shell: ar rc libk.a kernel.o triple.o
//#Link: main.o -Wl,-L. -Wl,-lk
//#StockLink: main.o -L. -lk
//#Differs: hidden-inputs

//#Variant: object-through-wl
//#Link: main.o -Wl,kernel.o -Xlinker triple.o
//#StockLink: main.o kernel.o triple.o
//#Differs: hidden-inputs

//#Variant: linker-script
//#Shell: ar rc libreal.a kernel.o triple.o; echo 'GROUP ( libreal.a )' > libk.so
//#Link: main.o -L. -lk
//#StockLink: main.o libreal.a
//#Differs: hidden-inputs

//#Variant: shared-library
//#Link: -shared kernel.o triple.o -o libk.so
//#Link: main.o -L. -lk -Wl,-rpath,$ORIGIN
//#Lacks: CallsTriple

//#Variant: static-beside-shared
//#Shell: ar rc libk.a kernel.o triple.o
//#Link: -shared kernel.o triple.o -o libk.so
//#Link: main.o -L. -Wl,-Bstatic -lk -Wl,-Bdynamic
//#Has: CallsTriple

//#Variant: shared-beside-static
//#Shell: ar rc libk.a kernel.o triple.o
//#Link: -shared kernel.o triple.o -o libk.so
//#Link: main.o -L. -lk -Wl,-rpath,$ORIGIN
//#Lacks: CallsTriple

//#Variant: device-link-only
//#NotWith2026: the script links the installed runtime
//#Link: -fsycl-link kernel.o triple.o -o device.o
//#Shell: icpx main.o kernel.o device.o -lsycl -o app
//#Images: 1

//#Variant: source
//#Source: parts/kernel.cpp
//#Link: main.o kernel.cpp triple.o

//#Variant: source-with-flags
//#Source: parts/triple.cpp
//#Object: multiply.o parts/triple.cpp -DMULTIPLY
//#Link: main.o kernel.o -DINDIRECT -O1 triple.cpp multiply.o

//#Variant: compile-flags-when-linking -O3 -DNDEBUG -std=c++17 -fPIC
//#Link: main.o kernel.o triple.o

//#Variant: lld -fuse-ld=lld
//#Link: main.o kernel.o triple.o
//#Shell: readelf -p .comment app | grep -q LLD

//#Variant: mold -fuse-ld=mold
//#Link: main.o kernel.o triple.o
//#Shell: readelf -p .comment app | grep -q mold

//#Variant: stripped-pie -fPIE -pie -s -Wl,--gc-sections
//#Link: main.o kernel.o triple.o
//#Images: 1

//#Variant: lld-shared-packed -fuse-ld=lld -s -Wl,--gc-sections,-z,pack-relative-relocs
//#NotWith2026: the script links the installed runtime
//#Link: -shared main.o kernel.o triple.o -o libk.so
//#Shell: icpx -L. -lk -lsycl '-Wl,-rpath,$ORIGIN' -o app
//#Images: 1

//#Variant: linker-warning -Wl,-z,no-such-keyword
//#Link: main.o kernel.o triple.o
//#Warning: no-such-keyword

//#Variant: linker-error
//#Link: main.o triple.o
//#Error: undefined reference to `run_kernel(int)'

//#Variant: driver-error -fno-such-flag
//#Link: main.o kernel.o triple.o
//#Error: -fno-such-flag

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
