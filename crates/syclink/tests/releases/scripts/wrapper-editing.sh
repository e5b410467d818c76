#!/bin/bash
# A clang-offload-wrapper that has sed make $edits to the IR which the $real one writes.
set -e
"${real:?}" "$@"
# Without an assignment, syclink would take `word` for a variable of the environment.
word=
for word; do
    if [[ $word = -o=* ]]; then
        out=${word#-o=}
    fi
done
llvm-dis < "$out" | sed -E "${edits:?}" > "$out.text"
mv "$out.text" "$out"
