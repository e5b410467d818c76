#include <cstdio>

extern "C" long sum_of_squares(int count);

int main() { std::printf("%ld\n", sum_of_squares(10)); }
