fn main() {
    println!("cargo::rerun-if-changed=../kernels.cpp");
    cc::Build::new()
        .cpp(true)
        .compiler("icpx")
        .flag("-fsycl")
        .file("../kernels.cpp")
        .compile("kernels");
}
