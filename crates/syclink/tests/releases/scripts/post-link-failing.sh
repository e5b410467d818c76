#!/bin/bash
# A sycl-post-link that fails until $here/mended exists, and then runs the $real one.
set -e
: "${here:?}"
if [[ ! -e $here/mended ]]; then
    echo out of memory
    exit 1
fi
exec "${real:?}" "$@"
