# The commands of torch-xpu-ops: a device link of its own, a static library, and a link by g++.
PREFIX := $(realpath $(dir $(shell command -v icpx))..)
SYCL := -fPIC -fsycl -fsycl-targets=spir64_gen,spir64

app: ../main.cpp libops.so
	g++ $< -L. -lops -Wl,-rpath,'$$ORIGIN' -o $@

libops.so: libops.a
	g++ -shared -Wl,--whole-archive $< -Wl,--no-whole-archive -L'$(PREFIX)/lib' -lsycl -o $@

libops.a: kernels.o device.o
	rm -f $@
	ar rcs $@ $^

device.o: kernels.o
	icpx $(SYCL) -fsycl-max-parallel-link-jobs=4 --offload-compress -fsycl-link $^ -o $@ \
	    -Xs "-device pvc,bmg -options -cl-intel-enable-auto-large-GRF-mode"

kernels.o: ../kernels.cpp
	icpx $(SYCL) -I'$(PREFIX)/include' -c $< -o $@
