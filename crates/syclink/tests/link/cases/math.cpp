// SYCL's math builtins, and the C++ library functions that the device libraries provide.
//#SameCode
//#Object: main.o
//#Link: main.o

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised

//#Variant: precise
//#AlsoWith: 2026.0 2026.1 2026.2
//#CompileFlags: -fp-model=precise

//#Variant: libraries-at-run-time -fsycl-device-lib-jit-link
//#NotWith2026: its runtime has no fallback libraries
//#Warning: deprecated
//#Lacks: DeviceLibReqMask=1|0

//#Variant: library-functions-as-entry-points -fno-sycl-remove-unused-external-funcs

#include "parts/check.hpp"

#include <complex>

template <typename T> void check() {
  const T values[] = {T(0.3), T(0.75), T(1.6), T(4.25)};
  agrees("builtins", values, [](T x, T y) {
    using namespace sycl;
    int exponent;
    T whole;
    auto in_private = [](auto *pointer) { return address_space_cast<access::address_space::private_space, access::decorated::no>(pointer); };
    const T mantissa = sycl::frexp(x, in_private(&exponent)), fraction = sycl::modf(y, in_private(&whole));
    return ::all<T>(sycl::sin(x), sycl::cos(x), sycl::atan2(x, y), sycl::exp(x), sycl::log2(x), sycl::pow(x, y), sycl::sqrt(x),
                    sycl::rsqrt(y), sycl::fma(x, y, x), sycl::floor(-x), sycl::ceil(x), sycl::round(y), sycl::fmin(x, y),
                    sycl::copysign(x, -y), sycl::hypot(x, y), sycl::tanh(x), sycl::erf(x), sycl::ldexp(x, 3), sycl::pown(x, 3),
                    sycl::mix(x, y, T(0.25)), sycl::length(vec<T, 2>{x, y}), mantissa, exponent, fraction, whole);
  });
  agrees("library", values, [](T x, T y) {
    int exponent;
    const T mantissa = std::frexp(y, &exponent);
    return all<T>(std::sin(x), std::tan(x / 4), std::acos(x / 5), std::exp(-2 - y), std::expm1(x), std::log(x), std::log10(y),
                  std::pow(x, y), std::sqrt(x), std::cbrt(y), std::fmod(x + 8, y + 5), std::fabs(x - y), std::trunc(y),
                  std::fmax(x, y), std::sinh(x), std::erfc(x), std::tgamma(x), std::ilogb(y), mantissa, exponent,
                  std::abs(int(x) - 3), std::div(int(y * 10), 7).rem);
  });
  agrees("complex", values, [](T x, T y) {
    const std::complex<T> a{x, y}, b{y, -1}, product = a * b, quotient = a / b, power = std::exp(a), root = std::sqrt(b);
    return all<T>(product.real(), product.imag(), quotient.real(), quotient.imag(), power.real(), power.imag(), root.imag(),
                  std::abs(a), std::arg(b), std::log(a).real());
  });
}

int main() {
  check<float>();
  check<double>();
  return finish();
}
