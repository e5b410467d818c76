// One object of a random project. FUNCTION gives VALUE, by way of the kernel KERNEL.
// -DHELPED adds a hundred times what `helper` gives, and -DHELPER=N defines that. -DNEEDS=NAME refers to another function.
// Without -fsycl it is plain host code with the same symbols, and so shows what the program has to print.
#ifdef SYCL_LANGUAGE_VERSION
#define EXTERNAL __attribute__((sycl_device))
#else
#define EXTERNAL
#endif

#ifdef HELPER
extern "C" EXTERNAL __attribute__((noinline)) int helper() { return HELPER; }
#else

#ifdef HELPED
extern "C" EXTERNAL int helper();
#define RESULT (VALUE + 100 * helper())
#else
#define RESULT VALUE
#endif

#ifdef NEEDS
extern "C" int NEEDS();
[[gnu::used]] static int (*const needed)() = NEEDS;
#endif

#ifdef SYCL_LANGUAGE_VERSION
#include <sycl/sycl.hpp>

class KERNEL;

extern "C" int FUNCTION() {
  sycl::queue queue{sycl::cpu_selector_v};
  int *result = sycl::malloc_shared<int>(1, queue);
  queue.single_task<KERNEL>([=] { *result = RESULT; }).wait();
  return *result == RESULT ? *result : -1;
}
#else
extern "C" int FUNCTION() { return RESULT; }
#endif
#endif
