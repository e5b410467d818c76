"""Only the kernels are compiled by icpx. Python's own compiler does the rest, and syclink finds the device code."""

import subprocess

from setuptools import Extension, setup

subprocess.run(["icpx", "-fsycl", "-fPIC", "-c", "../kernels.cpp", "-o", "kernels.o"], check=True)
setup(name="squares", py_modules=[], ext_modules=[Extension("squares", ["module.cpp"], extra_objects=["kernels.o"])])
