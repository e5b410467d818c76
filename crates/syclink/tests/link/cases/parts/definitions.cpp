// Device functions whose names clash between -DPART=1 and -DPART=2. Each tells which part it is from.
#ifdef __SYCL_DEVICE_ONLY__
#define EXTERNAL __attribute__((sycl_device))

EXTERNAL __attribute__((weak)) int weak_pair() { return PART; }

inline int in_comdat() { return PART; }
template <int Part> EXTERNAL int calls_inline();
template <> EXTERNAL int calls_inline<PART>() { return in_comdat(); }

static const int table[] = {0, 10 * PART};
static int internal(int index) { return table[index] + PART; }
template <int Part> EXTERNAL int calls_internal(int index);
template <> EXTERNAL int calls_internal<PART>(int index) { return internal(index); }

template <int Part> EXTERNAL int uses_type(int x);

#if PART == 1
EXTERNAL __attribute__((weak)) int weak_and_strong() { return 1; }

struct Point { char x; int y; };
template <> EXTERNAL int uses_type<1>(int x) {
  Point point{4, x};
  return point.x + point.y;
}
#else
EXTERNAL int weak_and_strong() { return 2; }

struct Point { long x[2]; short y; };
template <> EXTERNAL int uses_type<2>(int x) {
  Point point{{x, 1}, 4};
  return point.x[0] * point.x[1] * point.y;
}

// A device library defines this too.
extern "C" EXTERNAL float erfcf(float) { return 42; }
#endif
#endif
