// What the objects in `parts` offer to a `main` that needs no SYCL header.
#pragma once
#include <cstdio>

// kernel.cpp: the device's `triple(x)`, which another object must define.
int run_kernel(int x);
// other_kernel.cpp: x + 100, from a kernel that needs nothing else.
int run_other_kernel(int x);

inline int report(bool right) {
  std::puts(right ? "ok" : "WRONG");
  return !right;
}
