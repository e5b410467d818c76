#!/bin/bash
# Builds a copy of an example as its README says, and runs it. $SYCLINK_STATS must name a file.
# Usage: build-example.sh cmake GENERATOR | FOLDER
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
python-cmake)
    CMAKE_CXX_LINKER_LAUNCHER=syclink python setup.py build
    build/app
    ;;
torch-ops)
    syclink overlay tools
    PATH=$PWD/tools/bin:$PATH build_twice make
    SYCL_PROGRAM_COMPILE_OPTIONS=-w ./app
    ;;
torch-extension)
    syclink overlay tools
    PATH=$PWD/tools/bin:$PATH build_twice ninja
    SYCL_PROGRAM_COMPILE_OPTIONS=-w ./app
    ;;
blender)
    syclink overlay tools
    cmake -B build -DSYCL_COMPILER="$PWD/tools/bin/icpx"
    build_twice cmake --build build
    build/app
    ;;
esac
