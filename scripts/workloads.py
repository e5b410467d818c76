"""The programs that the benchmarks link."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import measure
import toolchain
from measure import Command

SOURCES = toolchain.ROOT / "benchmarks"
PER_KERNEL = "-fsycl-device-code-split=per_kernel"


@dataclass(frozen=True)
class Workload:
    arguments: Command
    may_delegate: bool = False
    # The stock driver refuses `-fsycl-link` with archives, so the host link's share is measured directly.
    has_archives: bool = False
    # Its program is not run, and its time is that of the back end, whatever the host linker.
    needs_gpu: bool = False


def dpl() -> Workload:
    serial_host = ["-DONEDPL_USE_TBB_BACKEND=0", "-DONEDPL_USE_OPENMP_BACKEND=0"]
    flags = ["-O2", *serial_host, f"-I{toolchain.oneapi_libraries() / 'include'}"]
    return Workload([measure.compiled(SOURCES / "dpl_algorithms.cpp", flags)])


def many_parts(*flags: str) -> list[Path]:
    return [measure.compiled(SOURCES / "many_kernels.cpp", ["-O2", f"-DPART={part}", *flags]) for part in range(10)]


def many() -> Workload:
    return Workload(many_parts())


def debug() -> Workload:
    return Workload(["-g", *many_parts("-g", "-DKERNELS=50")])


def parts_for(target: str, kernels: int, edited: bool) -> Command:
    """The target's option and the ten objects. The edit changes one kernel."""
    option = f"-fsycl-targets={target}"
    parts = many_parts(f"-DKERNELS={kernels}", option)
    if edited:
        flags = ["-O2", "-DPART=3", f"-DKERNELS={kernels}", option, "-DEDIT=1"]
        parts[3] = measure.compiled(SOURCES / "many_kernels.cpp", flags)
    return [option, *parts]


def ahead(edited: bool = False) -> Workload:
    """80 kernels for the CPU, ahead of time."""
    return Workload(parts_for("spir64_x86_64", 8, edited))


def gpu(edited: bool = False, devices: str = "bmg,pvc,dg2") -> Workload:
    """500 kernels for several of Intel's GPUs, ahead of time. The program is not run."""
    return Workload([*parts_for("spir64_gen", 50, edited), "-Xs", f"-device {devices}"], needs_gpu=True)


def mkl() -> Workload:
    prefix = toolchain.oneapi_libraries()
    main = measure.compiled(SOURCES / "mkl_static.cpp", ["-O2", "-DMKL_ILP64", f"-I{prefix / 'include'}"])
    device, *host = (prefix / "lib" / f"libmkl_{name}.a" for name in ["sycl", "intel_ilp64", "sequential", "core"])
    system = ["-lsycl", "-lOpenCL", "-lpthread", "-lm", "-ldl"]
    arguments: Command = [main, device, "-Wl,--start-group", *host, "-Wl,--end-group", *system]
    return Workload(arguments, may_delegate=True, has_archives=True)


WORKLOADS: dict[str, Callable[[], Workload]] = {"dpl": dpl, "many": many, "debug": debug, "mkl": mkl, "gpu": gpu}


def mkl_sample(every: int) -> Path:
    """An archive of some members of oneMKL's that have bitcode for SPIR-V. The stock tools refuse them as objects."""
    archive = toolchain.oneapi_libraries() / "lib" / "libmkl_sycl.a"

    def make(folder: Path) -> None:
        folder.mkdir()
        names = sorted(set(measure.output_of(["ar", "t", archive]).split()))[::every]
        measure.output_of(["ar", "x", archive, *names], folder)
        wanted = [it for it in names if b"BUNDLE__sycl-spir64-unknown-unknown" in (folder / it).read_bytes()]
        measure.output_of(["ar", "rc", "libsample.a", *wanted], folder)

    return toolchain.installed("sample", [str(archive), str(every)], make) / "libsample.a"


def for_gpu_code() -> dict[str, Command]:
    """The inputs of the programs whose GPU code is compared."""
    programs = {"dpl": dpl().arguments}
    for name in ["compute", "private_arrays"]:
        programs[name] = [measure.compiled(SOURCES / f"{name}.cpp", ["-O2"])]
    programs["mkl"] = ["-Wl,--whole-archive", mkl_sample(every=300), "-Wl,--no-whole-archive"]
    return programs
