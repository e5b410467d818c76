// Stands in for the SYCL runtime, and prints each descriptor's count and first target.
#include <stdio.h>
struct image { long head; const char *target; };
struct descriptor { unsigned short version, count; struct image *images; };
void __sycl_register_lib(struct descriptor *d) { printf("+%s:%d ", d->images->target, d->count); }
void __sycl_unregister_lib(struct descriptor *d) { printf("-%s:%d ", d->images->target, d->count); }
__attribute__((constructor)) static void constructor(void) { printf("constructor "); }
int main(void) { return 0; }
