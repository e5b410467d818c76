// Runs the kernels of device.spv and the functions of host.so on the same inputs, and prints where they disagree.
// Usage: runner FIRST END ROWS SLOTS. Standard error gets the number of each kernel before it runs.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

static cl_int status;

static void check(const char *what) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "%s failed with %d\n", what, status);
  std::exit(1);
}

static std::vector<char> read(const char *path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

static cl_device_id cpu() {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  clGetPlatformIDs(std::size(platforms), platforms, &count);
  cl_device_id device;
  status = CL_DEVICE_NOT_FOUND;
  for (cl_uint i = 0; i < count && status != CL_SUCCESS; ++i) status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  check("finding a CPU device");
  return device;
}

int main(int, char **arguments) {
  const size_t first = std::atoi(arguments[1]), end = std::atoi(arguments[2]);
  const size_t rows = std::atoi(arguments[3]), slots = std::atoi(arguments[4]);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  std::vector<char> code = read("device.spv"), inputs = read("inputs");
  void *host = dlopen("./host.so", RTLD_NOW);
  if (!host) return std::fputs(dlerror(), stderr), 1;

  cl_device_id device = cpu();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
  cl_program program = clCreateProgramWithIL(context, code.data(), code.size(), &status);
  check("loading");
  status = clBuildProgram(program, 1, &device, "-cl-fp32-correctly-rounded-divide-sqrt", nullptr, nullptr);
  if (status != CL_SUCCESS) {
    std::string log(1 << 24, '\0');
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
    std::fputs(log.c_str(), stderr);
  }
  check("building");

  cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, inputs.size(), inputs.data(), &status);
  for (size_t number = first; number < end; ++number) {
    std::fprintf(stderr, "kernel %zu\n", number);
    std::vector<cl_ulong> expected(rows * slots), found(rows * slots);
    auto *function = reinterpret_cast<void (*)(char *, cl_ulong *)>(dlsym(host, ("f" + std::to_string(number)).c_str()));
    for (size_t row = 0; row < rows; ++row) function(&inputs[row * (inputs.size() / rows)], &expected[row * slots]);

    const size_t bytes = found.size() * sizeof found[0], one = 1;
    cl_mem output = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, found.data(), &status);
    cl_kernel kernel = clCreateKernel(program, ("k" + std::to_string(number)).c_str(), &status);
    check("finding a kernel");
    clSetKernelArg(kernel, 0, sizeof input, &input);
    clSetKernelArg(kernel, 1, sizeof output, &output);
    status = clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &rows, &one, 0, nullptr, nullptr);
    check("launching");
    status = clEnqueueReadBuffer(queue, output, CL_TRUE, 0, bytes, found.data(), 0, nullptr, nullptr);
    check("reading");
    for (size_t i = 0; i < found.size(); ++i) {
      // Slot by slot, so that the first wrong value is named.
      const size_t slot = i / rows, at = i % rows * slots + slot;
      if (found[at] == expected[at]) continue;
      std::printf("f%zu, slot %zu, row %zu: %#lx in place of %#lx\n", number, slot, i % rows, found[at], expected[at]);
      break;
    }
  }
}
