"""Installs the tools that the demo, the tests and the benchmark need into a cache folder outside the checkout."""

import asyncio
import contextlib
import fcntl
import getpass
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("SYCLINK_DEV_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "syclink-toolchain"
).resolve()

# From conda-forge.
COMPILER = [f"dpcpp_impl_linux-64=={os.environ.get('SYCLINK_DEV_RELEASE') or '2025.3.2'}"]
TEST_TOOLS = ["llvm-tools=22", "lld=22", "mold=2", "spirv-tools"]
CUDA = ["cuda-nvcc-tools=12.9", "cuda-nvvm-impl=12.9", "cuda-nvvm-tools=12.9", "cuda-cudart-dev=12.9"]
ROCM = ["rocm-device-libs=6.4.3"]
BUILD_SERVICES = ["make=4.4", "minio-server"]
BUILD_SYSTEMS = ["cmake=4", "meson=1", "ninja=1", "setuptools"]
UPSTREAM_CLANGS = [19, 20, 21, 22]
SHELLCHECK = ["shellcheck=0.11"]

# From Debian.
OCLOC = ["intel-opencl-icd"]
SLURM = ["munge", "slurm-client", "slurmctld", "slurmd"]

# From PyPI.
CONDA_INSTALLER = ["py-rattler==0.30.0"]
PYTHON_LINTERS = ["ruff==0.17.8", "mypy==2.5.0"]
ONEAPI_LIBRARIES = [
    "onemkl-sycl-include==2025.3.1",
    "mkl-include==2025.3.1",
    "mkl-devel-dpcpp==2025.3.1",
    "mkl-static==2025.3.1",
    "onedpl-devel==2022.10.0",
]


def digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def installed(name: str, packages: Sequence[str], install: Callable[[Path], None]) -> Path:
    """The folder that holds `packages`, filled by `install` if need be.

    Packages record their own path, so the folder cannot be renamed into place. A stamp, written last, marks it as
    whole. One without a stamp is made again, from the downloads that pip and rattler have kept.
    """
    folder = CACHE / f"{name}-{digest(packages)}"
    stamp = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            print(f"Installing {', '.join(packages)} into {folder}", file=sys.stderr)
            if folder.exists():
                shutil.rmtree(folder)
            install(folder)
            stamp.touch()
    return folder


def pip(*arguments: str | Path) -> None:
    quiet = ["--quiet", "--disable-pip-version-check", "--no-warn-script-location"]
    subprocess.run([sys.executable, "-m", "pip", "install", *quiet, *arguments], check=True, stdout=sys.stderr)


def python_packages(name: str, packages: Sequence[str]) -> Path:
    """A folder for `sys.path`."""
    name = f"{name}-{sys.implementation.cache_tag}"
    return installed(name, packages, lambda folder: pip("--target", folder, *packages))


def conda_packages(name: str, packages: Sequence[str]) -> Path:
    """A conda prefix, made without a conda client."""

    async def install(prefix: Path) -> None:
        sys.path.insert(0, str(python_packages("rattler", CONDA_INSTALLER)))
        import rattler

        downloads = CACHE / "downloads"
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())

    return installed(name, packages, lambda prefix: asyncio.run(install(prefix)))


def debian_packages(name: str, packages: Sequence[str]) -> Path:
    """The files of `packages`, and of those that they need and the system lacks. Nothing is installed system-wide."""

    def install(root: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            private = [f"-oDir::State::lists={folder}", f"-oDir::Cache={folder}", f"-oDir::Cache::archives={folder}"]
            apt = ["apt-get", "-qq", "-oDebug::NoLocking=1", f"-oAPT::Sandbox::User={getpass.getuser()}", *private]
            subprocess.run([*apt, "update"], check=True, stdout=sys.stderr)
            download = ["install", "--download-only", "--reinstall", "--no-install-recommends", *packages]
            subprocess.run([*apt, *download], check=True, stdout=sys.stderr)
            for package in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, root], check=True)

    return installed(name, packages, install)


def cuda() -> Path:
    """A folder for `--cuda-path`."""
    prefix = conda_packages("cuda", CUDA)
    # The compiler looks for the layout of NVIDIA's own installer.
    for link, target in [("include", "targets/x86_64-linux/include"), ("lib64", "lib")]:
        with contextlib.suppress(FileExistsError):
            (prefix / link).symlink_to(target)
    return prefix


def oneapi_libraries() -> Path:
    """The prefix of oneMKL and oneDPL."""
    only_these = ["--no-deps", "--ignore-installed", *ONEAPI_LIBRARIES]
    prefix = installed("oneapi", ONEAPI_LIBRARIES, lambda folder: pip("--prefix", folder, *only_these))
    # Debian's pip puts `local` after the prefix.
    return prefix / "local" if (prefix / "local").is_dir() else prefix


def prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def use_compiler() -> None:
    """Gives this process and its children `icpx`, its runtime and its CPU device. An `icpx` on PATH is preferred."""
    found = shutil.which("icpx")
    prefix = Path(found).resolve().parent.parent if found else conda_packages("dpcpp", COMPILER)
    if not found:
        prepend("PATH", prefix / "bin")
    prepend("LD_LIBRARY_PATH", prefix / "lib")
    for driver in prefix.glob("lib/**/libintelocl.so"):
        os.environ.setdefault("OCL_ICD_FILENAMES", str(driver))
    os.environ["SYCLINK_DEV_CACHE"] = str(CACHE)


def use_test_tools() -> None:
    prepend("PATH", conda_packages("tools", TEST_TOOLS) / "bin")
    os.environ["SYCLINK_CORPUS"] = str(oneapi_libraries() / "lib" / "libmkl_sycl.a")
    os.environ["SYCLINK_TEST_CUDA"] = str(cuda())
    os.environ["SYCLINK_TEST_ROCM"] = str(conda_packages("rocm", ROCM) / "lib" / "amdgcn" / "bitcode")
    os.environ["SYCLINK_TEST_SERVICES"] = str(conda_packages("services", BUILD_SERVICES) / "bin")
    os.environ["SYCLINK_TEST_BUILD_SYSTEMS"] = str(conda_packages("build", BUILD_SYSTEMS) / "bin")
    clangs = [conda_packages("clang", [f"clang-{major}"]) / "bin" / f"clang-{major}" for major in UPSTREAM_CLANGS]
    os.environ["SYCLINK_TEST_CLANGS"] = os.pathsep.join(map(str, clangs))
    os.environ["SYCLINK_TEST_SLURM"] = str(debian_packages("slurm", SLURM) / "usr")
    if not shutil.which("ocloc"):
        root = debian_packages("ocloc", OCLOC) / "usr"
        prepend("PATH", root / "bin")
        # Last, so that programs keep the compiler's OpenCL loader.
        os.environ["LD_LIBRARY_PATH"] += f"{os.pathsep}{root / 'lib' / 'x86_64-linux-gnu'}"


def use_linters() -> None:
    linters = python_packages("linters", PYTHON_LINTERS)
    prepend("PATH", conda_packages("shellcheck", SHELLCHECK) / "bin")
    prepend("PATH", linters / "bin")
    prepend("PYTHONPATH", linters)
    # mypy needs its types.
    prepend("PYTHONPATH", python_packages("rattler", CONDA_INSTALLER))
