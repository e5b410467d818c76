#!/bin/bash
# Makes `driver`, with copies of the CPU driver and its configuration, and links to its other files.
set -e
installed=$(dirname "$(realpath "$OCL_ICD_FILENAMES")")
mkdir driver
ln -s "$installed"/* driver
cp --remove-destination "$installed/libintelocl.so" "$installed/cl.cfg" driver
