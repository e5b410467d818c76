; Added to the module of the self-check, to compare more properties with the releases of 2026.

%"class.sycl::_V1::ext::oneapi::experimental::device_global.1" = type { ptr addrspace(1), i32 }
@elsewhere = external addrspace(1)
    global %"class.sycl::_V1::ext::oneapi::experimental::device_global.1"
@weak = weak_odr addrspace(1) global i32 0 "sycl-unique-id"="weak" "sycl-device-global-size"="4"

define spir_kernel void @imports() #0 {
  store ptr addrspace(1) @weak, ptr addrspace(1) @elsewhere
  ret void
}

define spir_kernel void @allocation_mode() #0 "sycl-register-alloc-mode"="2" {
  ret void
}
