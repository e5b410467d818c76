// Which members of an archive give their device code.
//#Object: main.o
//#Object: kernel.o parts/kernel.cpp
//#Object: triple.o parts/triple.cpp
//#Object: other.o parts/other_kernel.cpp -DWITH_TRIPLE

//#Variant: unneeded-member
//#Shell: ar rc libk.a kernel.o other.o
//#Link: main.o triple.o libk.a
//#Has: CallsTriple
//#Lacks: AddsHundred

//#Variant: device-only-member
//#Shell: ar rc libk.a other.o
//#Link: main.o kernel.o libk.a
//#Lacks: AddsHundred

//#Variant: whole-archive
//#Shell: ar rc libk.a kernel.o other.o
//#Link: main.o -Wl,--whole-archive libk.a -Wl,--no-whole-archive
//#Has: AddsHundred

//#Variant: member-forced-by-symbol
//#Shell: ar rc libk.a kernel.o other.o
//#Link: main.o -u _Z16run_other_kerneli libk.a
//#Has: AddsHundred

//#Variant: thin
//#Shell: ar rcT libk.a kernel.o triple.o other.o
//#Link: main.o libk.a
//#Lacks: AddsHundred

//#Variant: thin-in-another-folder
//#Shell: mkdir lib; mv kernel.o triple.o other.o lib; ar rcT lib/libk.a lib/kernel.o lib/triple.o lib/other.o
//#Link: main.o lib/libk.a
//#StockLink: main.o lib/kernel.o lib/triple.o
//#Differs: thin-archives
//#Lacks: AddsHundred

//#Variant: members-of-one-name
//#Shell: mkdir a b; mv kernel.o a/a_name_too_long_for_the_header.o; mv triple.o b/a_name_too_long_for_the_header.o
//#Shell: ar qc libk.a a/*.o b/*.o
//#Link: main.o libk.a

//#Variant: first-definition-wins
//#Object: wrong.o parts/triple.cpp -DWRONG
//#Shell: ar rc libk.a kernel.o triple.o wrong.o
//#Link: main.o libk.a

//#Variant: callee-in-earlier-member
//#Object: indirect.o parts/triple.cpp -DINDIRECT
//#Object: multiply.o parts/triple.cpp -DMULTIPLY
//#Shell: ar rc libk.a multiply.o indirect.o
//#Link: main.o kernel.o libk.a
//#StockLink: main.o kernel.o libk.a libk.a
//#Differs: archive-order

//#Variant: group
//#Shell: ar rc libk.a kernel.o triple.o other.o; ar rc libmain.a main.o
//#Link: -Wl,--start-group libk.a libmain.a -Wl,--end-group
//#Lacks: AddsHundred

// Unlike GNU ld, these two go back to an earlier archive for a symbol.
//#Variant: lld-looks-back -fuse-ld=lld
//#Shell: ar rc libk.a kernel.o triple.o other.o
//#Link: libk.a main.o
//#Lacks: AddsHundred

//#Variant: mold-looks-back -fuse-ld=mold
//#Shell: ar rc libk.a kernel.o triple.o other.o
//#Link: libk.a main.o
//#Lacks: AddsHundred

//#Variant: empty-archive
//#Shell: ar rc libnone.a
//#Link: main.o libnone.a kernel.o triple.o

//#Variant: finished-images
//#Link: -r kernel.o triple.o -o finished.o
//#Shell: ar rc libk.a finished.o
//#Link: main.o libk.a
//#StockLink: main.o -Wl,finished.o
//#Differs: finished-objects
//#Has: CallsTriple

#include "parts/host.hpp"

int main() { return report(run_kernel(7) == 21); }
