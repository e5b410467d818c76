// Which definition a name gets. Nothing is inlined at -O0, so every choice is left to the linker.
//#CompileFlags: -O0 -fno-builtin
//#Object: main.o
//#Object: first.o parts/definitions.cpp -DPART=1
//#Object: second.o parts/definitions.cpp -DPART=2

//#Variant: in-order
//#Link: main.o first.o second.o
//#Prints: weak pair: 1, weak and strong: 2, inline: 1 1
//#Prints: internal: 11 22, types: 7 12, library: 42 3
//#SameBytes

//#Variant: reversed
//#Link: second.o first.o main.o
//#Prints: weak pair: 2, weak and strong: 2, inline: 2 2
//#Prints: internal: 11 22, types: 7 12, library: 42 3

//#Variant: one-image -fsycl-device-code-split=off
//#Link: main.o first.o second.o
//#Prints: weak pair: 1, weak and strong: 2, inline: 1 1
//#Prints: internal: 11 22, types: 7 12, library: 42 3

//#Variant: external-functions -fno-sycl-remove-unused-external-funcs
//#Link: main.o first.o second.o
//#Prints: weak pair: 1, weak and strong: 2, inline: 1 1
//#Prints: internal: 11 22, types: 7 12, library: 42 3

#include "parts/check.hpp"

SYCL_EXTERNAL int weak_pair(), weak_and_strong();
template <int Part> SYCL_EXTERNAL int calls_inline();
template <int Part> SYCL_EXTERNAL int calls_internal(int index);
template <int Part> SYCL_EXTERNAL int uses_type(int x);

int main() {
  const std::array<int, 10> r = on_device<class Resolves>([x = 9.f]() -> std::array<int, 10> {
#ifdef __SYCL_DEVICE_ONLY__
    return all<int>(weak_pair(), weak_and_strong(), calls_inline<1>(), calls_inline<2>(), calls_internal<1>(1),
                    calls_internal<2>(1), uses_type<1>(3), uses_type<2>(3), erfcf(x), cbrtf(3 * x) + 0.5f);
#else
    return {int(x)};
#endif
  });
  std::printf("weak pair: %d, weak and strong: %d, inline: %d %d\n", r[0], r[1], r[2], r[3]);
  std::printf("internal: %d %d, types: %d %d, library: %d %d\n", r[4], r[5], r[6], r[7], r[8], r[9]);
}
