// Each error names the file and the cause.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp

//#Variant: missing-object
//#Link: main.o kernel.o absent.o
//#Error: absent.o

//#Variant: missing-library
//#Link: main.o kernel.o triple.o -labsent
//#Error: -labsent

//#Variant: missing-response-file
//#Link: main.o @absent.rsp
//#Error: absent.rsp

//#Variant: cut-object
//#Shell: head -c 3000 kernel.o > cut.o
//#Link: main.o cut.o triple.o
//#Error: cut.o

//#Variant: foreign-file
//#Shell: printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR' > picture.o
//#Link: main.o kernel.o triple.o picture.o
//#Error: picture.o

//#Variant: cut-archive
//#Shell: ar rc whole.a triple.o kernel.o; head -c -2000 whole.a > cut.a
//#Link: main.o cut.a
//#Error: cut.a

//#Variant: missing-thin-member
//#Shell: ar rcT thin.a kernel.o triple.o; rm kernel.o
//#Link: main.o thin.a
//#Error: thin.a
//#Error: kernel.o

//#Variant: cut-bitcode
//#Shell: section=__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown; objcopy --dump-section $section=code kernel.o
//#Shell: truncate -s 1000 code; objcopy --update-section __CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown=code kernel.o
//#Shell: ar rc libk.a kernel.o
//#Link: main.o triple.o libk.a
//#Error: libk.a(kernel.o)

//#Variant: foreign-device-code
//#Shell: echo 'not bitcode' > code
//#Shell: objcopy --update-section __CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown=code triple.o
//#Link: main.o kernel.o triple.o
//#Error: triple.o

//#Variant: two-strong-definitions
//#Object: wrong.o parts/triple.cpp -DWRONG
//#Link: main.o kernel.o triple.o wrong.o
//#Error: triple(int)
//#Error: triple.o
//#Error: wrong.o

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
