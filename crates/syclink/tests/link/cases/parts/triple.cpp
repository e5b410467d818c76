// A function for the device alone: the CPU device would bind an unresolved call to a host function of the same name.
// -DINDIRECT makes it call `multiply`, which -DMULTIPLY defines.
#ifdef __SYCL_DEVICE_ONLY__
#if defined(MULTIPLY)
__attribute__((sycl_device)) int multiply(int x, int y) { return x * y; }
#elif defined(INDIRECT)
__attribute__((sycl_device)) int multiply(int x, int y);
__attribute__((sycl_device)) int triple(int x) { return multiply(x, 3); }
#elif defined(WRONG)
__attribute__((sycl_device)) int triple(int x) { return -x; }
#else
__attribute__((sycl_device)) int triple(int x) { return 3 * x; }
#endif
#endif
