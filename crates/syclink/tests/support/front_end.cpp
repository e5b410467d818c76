// front_end INPUT OUTPUT [OPTION...]: has the run-time compiler of a SYCL runtime compile and split INPUT.
//
// No compiler driver of 2026 can be installed, but libsycl-jit holds the front end of its release and the library behind
// its sycl-post-link. If INPUT is a source, OUTPUT gets its bitcode from before the device libraries and the split.
// INPUT may also be bitcode. Each image is printed on one line: its entries, then its properties as set/key=value.
//
// The types mirror the interface in sycl-jit/jit-compiler/include/RTC.h of intel/llvm.
#include <cstdint>
#include <cstdio>
#include <dlfcn.h>
#include <fstream>
#include <iterator>
#include <string>

template <typename T> struct Span {
  const T *data = nullptr;
  size_t size = 0;
  const T *begin() const { return data; }
  const T *end() const { return data + size; }
};

struct File {
  const char *path, *text;
};

struct Property {
  const char *key;
  bool is_number;
  uint32_t number;
  Span<uint8_t> bytes;
};

struct PropertySet {
  const char *name;
  Span<Property> properties;
};

struct Image {
  uint64_t format, address_bits;
  Span<uint8_t> code;
  Span<const char *> entries;
  Span<PropertySet> sets;
};

struct Result {
  int error;
  Span<Image> images;
  const char *compile_options;
  Span<char> bitcode;
  const char *log;
};

constexpr uint32_t spirv_format = 2;
// An array starts with the number of its bits.
constexpr size_t count_size = 8;

using Compile = Result(File source, Span<File> headers, Span<const char *> options, Span<char> bitcode,
                       bool wants_bitcode, uint32_t format);

void print(const Image &image) {
  for (const char *entry : image.entries) std::printf("%s;", entry);
  for (const PropertySet &set : image.sets) {
    for (const Property &property : set.properties) {
      std::printf("%s/%s=", set.name, property.key);
      if (property.is_number) std::printf("%u", property.number);
      for (size_t i = count_size; i < property.bytes.size; ++i) std::printf("%02x", property.bytes.data[i]);
      std::printf(";");
    }
  }
  std::puts("");
}

int main(int count, const char **arguments) {
  void *library = dlopen("libsycl-jit.so", RTLD_NOW);
  auto *compile = library ? reinterpret_cast<Compile *>(dlsym(library, "compileSYCL")) : nullptr;
  if (!compile) return std::fprintf(stderr, "%s\n", dlerror()), 1;

  std::ifstream file(arguments[1]);
  const std::string input(std::istreambuf_iterator<char>(file), {});
  const bool is_bitcode = input.rfind("BC\xC0\xDE", 0) == 0;
  const File source{is_bitcode ? "module.cpp" : arguments[1], is_bitcode ? "" : input.c_str()};
  const Span<char> bitcode{input.data(), is_bitcode ? input.size() : 0};
  const Span<const char *> options{arguments + 3, size_t(count - 3)};

  const Result result = compile(source, {}, options, bitcode, true, spirv_format);
  if (result.error) return std::fprintf(stderr, "%s\n", result.log), 1;
  std::ofstream(arguments[2]).write(result.bitcode.data, result.bitcode.size);
  for (const Image &image : result.images) print(image);
}
