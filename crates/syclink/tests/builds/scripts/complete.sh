#!/bin/bash
# Prints what bash makes of `syclink WORD` and the Tab key.
# Usage: complete.sh WORD
set -e
# shellcheck source=/dev/null
source <("$SYCLINK" generate bash)
COMP_WORDS=(syclink "$1")
COMP_CWORD=1
_syclink syclink "$1" syclink
echo "${COMPREPLY[0]}"
