#!/bin/bash
# Links under a limit of 500 KiB on the size of files, and prints the signal that ends syclink. The
# kernel kills a process that writes past the limit.
# Usage: link-until-killed.sh SYCLINK_ARGUMENT...
set -e
mkdir leftovers
ulimit -c 0
ulimit -S -f 500
TMPDIR=leftovers "$SYCLINK" "$@" || kill -l $?
