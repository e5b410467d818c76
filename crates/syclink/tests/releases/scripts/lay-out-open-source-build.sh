#!/bin/bash
# Links the installed tools and libraries into `open`, where distributions have those of intel/llvm.
# Usage: lay-out-open-source-build.sh INSTALLED_PREFIX
set -e
cd open
mkdir bin lib/dpcpp-7/sycl
ln -s ../lib/dpcpp-7/bin/clang++ bin/dpclang++
ln -s "$1"/bin/compiler/{sycl-post-link,llvm-link,llvm-spirv,clang-offload-wrapper} lib/dpcpp-7/bin
ln -s "$1"/lib/libsycl-*.bc lib/dpcpp-7/sycl
ln -s "$1/lib/libsycl.so" lib
