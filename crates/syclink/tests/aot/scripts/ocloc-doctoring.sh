#!/bin/bash
# An ocloc that turns the number 12345 into 12346 in syclink's images, and then runs the $real one.
set -e
word=
for word; do
    if [[ $word = *syclink-image.* && -s $word ]]; then
        LC_ALL=C sed -i 's/\x39\x30\x00\x00/\x3a\x30\x00\x00/' "$word"
    fi
done
exec "${real:?}" "$@"
