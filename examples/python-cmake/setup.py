"""A package whose setup.py runs CMake with options of its own. The environment still reaches CMake."""

import subprocess

from setuptools import setup

subprocess.run(["cmake", "-S", "../cmake", "-B", "build", "-DCMAKE_CXX_COMPILER=icpx"], check=True)
subprocess.run(["cmake", "--build", "build"], check=True)
setup(name="squares", py_modules=[])
