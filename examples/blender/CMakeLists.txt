# The commands of Blender's Cycles: one custom command from the source to a shared library, in an
# environment that is derived from the compiler's path.
cmake_minimum_required(VERSION 3.21)
project(squares CXX)

find_program(SYCL_COMPILER icpx REQUIRED)
get_filename_component(sycl_bin ${SYCL_COMPILER} DIRECTORY)
set(source ${CMAKE_SOURCE_DIR}/../kernels.cpp)
set(library ${CMAKE_BINARY_DIR}/libkernel.so)

add_custom_command(
  OUTPUT ${library}
  DEPENDS ${source}
  COMMAND ${CMAKE_COMMAND} -E env "PATH=${sycl_bin}:$ENV{PATH}" "LD_LIBRARY_PATH=${sycl_bin}/../lib"
    ${SYCL_COMPILER} ${source} -shared -fPIC -fsycl -fsycl-device-code-split=per_kernel
    --offload-compress --offload-compression-level=19 -O2 -ffast-math -fsycl-targets=spir64,spir64_gen
    -Xsycl-target-backend=spir64_gen "--format zebin -device dg2" -o ${library}
  VERBATIM)
add_custom_target(kernel DEPENDS ${library})

add_executable(app ../main.cpp)
add_dependencies(app kernel)
target_link_libraries(app PRIVATE ${library})
