#!/bin/bash
# Builds a copy of an example as its README says, and runs it. $SYCLINK_STATS must name a file.
# Usage: build-example.sh cmake GENERATOR | meson | python
set -e
# The second build must not link.
build_twice() {
    "$@"
    mv "$SYCLINK_STATS" first
    "$@"
    test ! -e "$SYCLINK_STATS"
    mv first "$SYCLINK_STATS"
}

cp -r "$CHECKOUT/examples" .
cd "examples/$1"
PATH=${SYCLINK%/*}:$PATH
case $1 in
cmake)
    cmake -B build -G "$2" -DCMAKE_CXX_COMPILER=icpx -DCMAKE_CXX_LINKER_LAUNCHER=syclink
    build_twice cmake --build build
    build/app
    ;;
meson)
    CXX='syclink icpx' meson setup build
    build_twice meson compile -C build
    build/app
    ;;
python)
    CXX='syclink g++' python setup.py build_ext --inplace
    python -c 'import squares; print(squares.sum(10))'
    ;;
esac
