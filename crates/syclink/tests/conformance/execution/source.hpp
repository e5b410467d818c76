// What generated C++ functions are made of. Nothing here has undefined behaviour, whatever its arguments.
#ifdef __SYCL_DEVICE_ONLY__
#define EXPORTED extern "C" __attribute__((sycl_device))
#else
#define EXPORTED extern "C"
#endif

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;

template <class T> constexpr unsigned bits = 8 * sizeof(T);
template <class T> constexpr u64 ones = ~0ul >> (64 - bits<T>);

template <class T> T add(T a, T b) { return u64(a) + u64(b); }
template <class T> T subtract(T a, T b) { return u64(a) - u64(b); }
template <class T> T multiply(T a, T b) { return u64(a) * u64(b); }
template <class T> T divide(T a, T b) { return b == 0 || b == T(-1) ? a : a / b; }
template <class T> T modulo(T a, T b) { return b == 0 || b == T(-1) ? a : a % b; }
template <class T> T both(T a, T b) { return a & b; }
template <class T> T either(T a, T b) { return a | b; }
template <class T> T differ(T a, T b) { return a ^ b; }
template <class T> T left(T a, T b) { return u64(a) << u64(b) % bits<T>; }
template <class T> T right(T a, T b) { return a >> u64(b) % bits<T>; }
template <class T> T rotate(T a, T b) { return left(a, b) | (a & ones<T>) >> -u64(b) % bits<T>; }
template <class T> T least(T a, T b) { return a < b ? a : b; }
template <class T> T most(T a, T b) { return a < b ? b : a; }
template <class T> T order(T a, T b) { return (a > b) - (a < b); }
template <class T> T distance(T a, T b) { return a > b ? subtract(a, b) : subtract(b, a); }
template <class T> T excess(T a, T b) { return a > b ? subtract(a, b) : 0; }
template <class T> T capped_sum(T a, T b) { return __builtin_add_overflow(a, b, &a) ? T(-1) : a; }
template <class T> T checked_difference(T a, T b) { return __builtin_sub_overflow(a, b, &a) ? b : a; }
template <class T> T checked_product(T a, T b) { return __builtin_mul_overflow(a, b, &a) ? b : a; }
template <class T> T count_ones(T a, T b) { return __builtin_popcountl((a ^ b) & ones<T>); }
template <class T> T count_zeros(T a, T b) { return a && b ? __builtin_clzl(a) + __builtin_ctzl(b) : 0; }
template <class T> T swap_bytes(T a, T b) { return __builtin_bswap32(a) ^ __builtin_bswap64(b); }
// These are exact, so rounding plays no part.
template <class T> T as_floats(T a, T b) { return i32(float(i8(a)) * float(u8(b)) / 4 + 0.5f); }
template <class T> T as_doubles(T a, T b) { return i64(most(double(i32(a)), -double(u16(b))) * 1.5); }

struct Record {
  u8 tag;
  i64 wide;
  u32 low : 3, high : 17;
  i16 parts[3];
};

struct Pair {
  u32 first;
  u64 second;
};

[[gnu::noinline]] static Record changed(Record record, u64 number) {
  record.parts[number % 3] = number >> 7;
  record.high += number;
  record.wide ^= number;
  return record;
}

[[gnu::noinline]] static Pair split(u64 number) { return {u32(number), number >> 9}; }

struct Node {
  Node *next;
  u64 value;
};
