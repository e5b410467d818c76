"""Installs the tools that the demo, the tests and the benchmark need into a cache folder outside the checkout."""

import asyncio
import contextlib
import fcntl
import getpass
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(
    os.environ.get("SYCLINK_DEV_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "syclink-toolchain"
).resolve()

# From conda-forge.
COMPILER = [f"dpcpp_impl_linux-64=={os.environ.get('SYCLINK_DEV_RELEASE') or '2025.3.2'}"]
LLVM_TOOLS = ["llvm-tools=22", "lld=22", "mold=2", "spirv-tools"]
CUDA = ["cuda-nvcc-tools=12.9", "cuda-nvvm-impl=12.9", "cuda-nvvm-tools=12.9", "cuda-cudart-dev=12.9"]
ROCM = ["rocm-device-libs=6.4.3"]
BUILD_SERVICES = ["make=4.4", "minio-server"]
BUILD_SYSTEMS = ["ccache", "cmake=4", "meson=1", "ninja=1", "sccache", "setuptools"]
UPSTREAM_CLANGS = [19, 20, 21, 22, 23]
SHELLCHECK = ["shellcheck=0.11"]

# From Debian.
DEBIAN_LIBRARIES = "usr/lib/x86_64-linux-gnu"
SLURM = ["munge", "slurm-client", "slurmctld", "slurmd"]
# A Khronos reader of the age that installed drivers have.
OLD_READER = ["llvm-spirv-14"]

# From Debian's unstable suite. The ocloc of Debian 12 aborts on ordinary kernels.
OCLOC = ["intel-ocloc", "libigc2", "libigdfcl2"]
DEBIAN_KEYS = "/usr/share/keyrings/debian-archive-keyring.gpg"

# From PyPI.
YAML = ["pyyaml==6.0.3"]
CONDA_INSTALLER = ["py-rattler==0.30.0"]
PYTHON_LINTERS = ["ruff==0.17.8", "mypy==2.5.0", "types-pyyaml==6.0.12.20250915"]
ONEAPI_LIBRARIES = [
    "onemkl-sycl-include==2025.3.1",
    "mkl-include==2025.3.1",
    "mkl-devel-dpcpp==2025.3.1",
    "mkl-static==2025.3.1",
    "onedpl-devel==2022.10.0",
]
# No compiler of 2026 is on offer, but the headers, the runtime, its front end and the CPU device are.
NEWEST_RUNTIME = [
    "intel-sycl-rt==2026.2.0",
    "intel-cmplr-lib-ur==2026.2.0",
    "intel-cmplr-lib-rt==2026.2.0",
    "intel-opencl-rt==2026.2.0",
    "umf==1.2.0",
    "tcmlib==1.6.0",
    "tbb==2023.2.0",
    "onemkl-sycl-datafitting==2026.2.0",
]
# These borrow the newest one's CPU device.
EARLIER_RUNTIMES = {"2026_0": "2026.0.0", "2026_1": "2026.1.1"}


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


def unpack_debian_packages(packages: Sequence[str], root: Path, suite: str | None = None) -> None:
    """Unpacks `packages` with those that they need and the system lacks. Nothing is installed system-wide.

    Packages of another `suite` than the system's bring all that they need, down to the C library.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apt = ["apt-get", "-qq", "-oDebug::NoLocking=1", f"-oAPT::Sandbox::User={getpass.getuser()}"]
        apt += [f"-oDir::State::lists={folder}", f"-oDir::Cache={folder}", f"-oDir::Cache::archives={folder}"]
        if suite:
            sources, status = folder / "suite.list", folder / "status"
            sources.write_text(f"deb [signed-by={DEBIAN_KEYS}] {debian_mirror()} {suite} main\n")
            status.touch()
            apt += [f"-oDir::Etc::sourcelist={sources}", "-oDir::Etc::sourceparts=/dev/null"]
            apt += [f"-oDir::State::status={status}", f"-oDir::State::lists={folder / 'lists'}"]
            (folder / "lists").mkdir()
        subprocess.run([*apt, "update"], check=True, stdout=sys.stderr)
        download = ["install", "--download-only", "--reinstall", "--no-install-recommends", *packages]
        subprocess.run([*apt, *download], check=True, stdout=sys.stderr)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)


def debian_mirror() -> str:
    """The address from which the system takes its own packages."""
    question = ["apt-get", "indextargets", "--no-release-info", "--format", "$(SITE)"]
    sites = subprocess.run(question, check=True, capture_output=True, text=True).stdout.split()
    for site in sites:
        if site.endswith("/debian"):
            return site
    raise SystemExit("error: apt has no Debian mirror among its sources")


def debian_packages(name: str, packages: Sequence[str]) -> Path:
    return installed(name, packages, lambda root: unpack_debian_packages(packages, root))


def write_launcher(script: Path, command: Sequence[str | Path]) -> None:
    """Writes a script that runs `command` with the script's arguments."""
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    script.chmod(0o755)


def ocloc() -> Path:
    """A folder for `PATH`. Its ocloc needs a newer C library than the system has, so it has its own loader."""

    def install(root: Path) -> None:
        unpack_debian_packages(OCLOC, root, suite="sid")
        libraries = root / DEBIAN_LIBRARIES
        loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
        write_launcher(root / "scripts" / "ocloc", [*loader, next(root.glob("usr/bin/ocloc-*"))])

    return installed("ocloc", OCLOC, install) / "scripts"


def old_reader() -> Path:
    """A folder for `PATH`, with `llvm-spirv-14`."""

    def install(root: Path) -> None:
        unpack_debian_packages(OLD_READER, root)
        loader = ["env", f"LD_LIBRARY_PATH={root / DEBIAN_LIBRARIES}"]
        write_launcher(root / "scripts" / "llvm-spirv-14", [*loader, root / "usr" / "bin" / "llvm-spirv-14"])

    return installed("reader", OLD_READER, install) / "scripts"


def cuda() -> Path:
    """A folder for `--cuda-path`."""
    prefix = conda_packages("cuda", CUDA)
    # The compiler looks for the layout of NVIDIA's own installer.
    for link, target in [("include", "targets/x86_64-linux/include"), ("lib64", "lib")]:
        with contextlib.suppress(FileExistsError):
            (prefix / link).symlink_to(target)
    return prefix


def wheels(name: str, packages: Sequence[str]) -> Path:
    """The prefix of packages that hold headers and libraries in place of Python code."""
    only_these = ["--no-deps", "--ignore-installed", *packages]
    prefix = installed(name, packages, lambda folder: pip("--prefix", folder, *only_these))
    # Debian's pip puts `local` after the prefix.
    return prefix / "local" if (prefix / "local").is_dir() else prefix


def oneapi_libraries() -> Path:
    """The prefix of oneMKL and oneDPL."""
    return wheels("oneapi", ONEAPI_LIBRARIES)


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


def export(variable: str, *paths: Path) -> None:
    os.environ[variable] = os.pathsep.join(map(str, paths))


def use_clangs(majors: Sequence[int]) -> None:
    clangs = [conda_packages("clang", [f"clang-{major}"]) / "bin" / f"clang-{major}" for major in majors]
    export("SYCLINK_TEST_CLANGS", *clangs)


def use_runtimes_of_2026() -> None:
    export("SYCLINK_TEST_RUNTIME_2026_2", wheels("runtime", NEWEST_RUNTIME))
    for name, version in EARLIER_RUNTIMES.items():
        packages = [f"intel-sycl-rt=={version}", f"intel-cmplr-lib-ur=={version}"]
        export(f"SYCLINK_TEST_RUNTIME_{name}", wheels("runtime", packages))


# Each function installs a tool if need be, and sets the variables by which it is found.
TOOLS: dict[str, Callable[[], None]] = {
    "compiler": use_compiler,
    "llvm": lambda: prepend("PATH", conda_packages("tools", LLVM_TOOLS) / "bin"),
    "cuda": lambda: export("SYCLINK_TEST_CUDA", cuda()),
    "rocm": lambda: export("SYCLINK_TEST_ROCM", conda_packages("rocm", ROCM) / "lib" / "amdgcn" / "bitcode"),
    "onemkl": lambda: export("SYCLINK_CORPUS", oneapi_libraries() / "lib" / "libmkl_sycl.a"),
    "runtimes": use_runtimes_of_2026,
    "newest-clang": lambda: use_clangs(UPSTREAM_CLANGS[-1:]),
    "clangs": lambda: use_clangs(UPSTREAM_CLANGS),
    "services": lambda: export("SYCLINK_TEST_SERVICES", conda_packages("services", BUILD_SERVICES) / "bin"),
    "build-systems": lambda: export("SYCLINK_TEST_BUILD_SYSTEMS", conda_packages("build", BUILD_SYSTEMS) / "bin"),
    # These need Debian's `apt-get`.
    "ocloc": lambda: prepend("PATH", ocloc()),
    "old-reader": lambda: prepend("PATH", old_reader()),
    "slurm": lambda: export("SYCLINK_TEST_SLURM", debian_packages("slurm", SLURM) / "usr"),
}


def use(names: Collection[str]) -> None:
    """Gives this process and its children the named tools. They are taken in the order of `TOOLS`."""
    for name in names:
        if name not in TOOLS:
            raise SystemExit(f"error: no tool is named '{name}'; there are {', '.join(TOOLS)}")
    for name, provide in TOOLS.items():
        if name in names:
            provide()


def use_linters() -> None:
    linters = python_packages("linters", PYTHON_LINTERS)
    prepend("PATH", conda_packages("shellcheck", SHELLCHECK) / "bin")
    prepend("PATH", linters / "bin")
    prepend("PYTHONPATH", linters)
    # mypy needs its types.
    prepend("PYTHONPATH", python_packages("rattler", CONDA_INSTALLER))


def execute(command: Sequence[str]) -> NoReturn:
    """Replaces this process with `command`."""
    # Python ignores these, and the command would inherit that.
    for number in [signal.SIGPIPE, signal.SIGXFSZ]:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        raise SystemExit(f"error: cannot run {command[0]}: {error.strerror}") from None
