#!/bin/bash
# An ocloc that leaves the work to another program.
set -e
exec "$(dirname "$0")/../real/compiler" "$@"
