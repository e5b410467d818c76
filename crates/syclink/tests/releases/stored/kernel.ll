; The device code of the files beside this one, which syclink 66dcd80 wrote. They stand for what users have stored, so
; they are never made again. `host.o` defines `int stored()`, and bundles this module for spir64.
;
;     syclink link host.o --syclbin object -o kernel.syclbin
;     syclink link host.o -o wrapper.o
;     syclink archive host.o -o libstored.a
;     syclink inspect --json FILE > FILE.json

target triple = "spir64-unknown-unknown"

define spir_kernel void @__sycl_kernel_answer(ptr addrspace(1) %out) #0 !sycl_used_aspects !{!{!"atomic64", i32 28}} {
  store i32 42, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "sycl-module-id"="kernel.cpp" "sycl-optlevel"="2" }
