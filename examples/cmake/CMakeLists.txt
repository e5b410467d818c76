cmake_minimum_required(VERSION 3.21)
project(squares CXX)

add_library(kernels STATIC ../kernels.cpp)
target_compile_options(kernels PRIVATE -fsycl)
target_link_options(kernels INTERFACE -fsycl)

add_executable(app ../main.cpp)
target_link_libraries(app PRIVATE kernels)
