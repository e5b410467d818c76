#!/bin/bash
# An sbatch that changes the back end before it submits a batch with the $real one.
set -e
echo : >> "$HERE/bin/ocloc"
exec "${real:?}" "$@"
