project('squares', 'cpp')

kernels = static_library('kernels', '../kernels.cpp', cpp_args: '-fsycl')
executable('app', '../main.cpp', link_with: kernels, link_args: '-fsycl')
