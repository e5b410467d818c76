#!/bin/bash
# A compiler that runs $icpx, with $option if there is one, and has sed make $edits to its plan.
set -e
set -o pipefail
{ "${icpx:?}" ${option:+"$option"} "$@" 2>&1 >&3 | sed -E "${edits?}" >&2; } 3>&1
