#!/bin/bash
# An ld that first logs the modes of syclink's temporary folders.
set -e
stat -c %a "$HERE"/temporary*/syclink-* .syclink-* > modes
exec /usr/bin/ld "$@"
