// Images and samplers, bound and bindless. The CPU device has neither kind.
//#Object: main.o
//#Link: main.o
//#SameCode

//#Variant: unoptimised
//#CompileFlags: -O0

//#Variant: optimised

#include "parts/check.hpp"

namespace experimental = sycl::ext::oneapi::experimental;
using sycl::access::mode;

template <typename Texel> void bound(sycl::image<2> &from, sycl::image<2> &to, sycl::image<1> &line, sycl::image<3> &volume) {
  queue().submit([&](sycl::handler &handler) {
    auto in = from.get_access<Texel, mode::read>(handler);
    auto out = to.get_access<Texel, mode::write>(handler);
    auto row = line.get_access<Texel, mode::read>(handler);
    sycl::accessor<Texel, 2, mode::read, sycl::access::target::image_array> layers(volume, handler);
    sycl::sampler sampler(sycl::coordinate_normalization_mode::unnormalized, sycl::addressing_mode::clamp, sycl::filtering_mode::nearest);
    handler.single_task([=] {
      const sycl::int2 at(in.get_range()[0] - 1, 0);
      out.write(at, in.read(at) + in.read(sycl::float2(0.5f), sampler) + row.read(1) + layers[1].read(at));
    });
  });
}

template <typename Texel> void bindless(experimental::unsampled_image_handle plain, experimental::sampled_image_handle sampled) {
  queue().single_task([=] {
    const sycl::int2 at(1, 2);
    const sycl::float2 between(0.5f);
    Texel texel = experimental::fetch_image<Texel>(plain, at) + experimental::fetch_image<Texel>(plain, 3);
    texel += experimental::fetch_image<Texel>(plain, sycl::int3(1)) + experimental::fetch_image<Texel>(sampled, at);
    texel += experimental::sample_image<Texel>(sampled, between) + experimental::sample_mipmap<Texel>(sampled, between, 1.f);
    texel += experimental::sample_mipmap<Texel>(sampled, between, between, between);
    texel += experimental::fetch_image_array<Texel>(plain, at, 1) + experimental::sample_image_array<Texel>(sampled, between, 1);
    experimental::write_image(plain, at, texel);
    experimental::write_image_array(plain, at, 1, texel);
  });
}

int main(int count, char **arguments) {
  if (count > 1) {
    auto &plane = *reinterpret_cast<sycl::image<2> *>(arguments[1]);
    auto &line = *reinterpret_cast<sycl::image<1> *>(arguments[1]);
    auto &volume = *reinterpret_cast<sycl::image<3> *>(arguments[1]);
    bound<sycl::float4>(plane, plane, line, volume);
    bound<sycl::int4>(plane, plane, line, volume);
    bound<sycl::uint4>(plane, plane, line, volume);
    bindless<sycl::float4>({}, {});
    bindless<sycl::half2>({}, {});
    bindless<sycl::uchar4>({}, {});
    bindless<short>({}, {});
  }
  return finish();
}
