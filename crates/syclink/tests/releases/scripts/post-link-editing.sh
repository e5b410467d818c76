#!/bin/bash
# A sycl-post-link that has sed make $edits to each property file of the $real one, and adds $more.
set -e
"${real:?}" "$@"
while [[ $1 != -o ]]; do
    shift
done
# Without an assignment, syclink would take `file` for a variable of the environment.
file=
for file in "${2%.table}"*.prop; do
    sed -i "${edits?}" "$file"
    printf %s "${more?}" >> "$file"
done
