#!/bin/bash
# A sycl-post-link that logs each run of the $real one in $here/runs.
set -e
echo run >> "${here:?}/runs"
exec "${real:?}" "$@"
