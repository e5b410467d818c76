#!/bin/bash
# Lists 70,225 paths of one empty object in `inputs`.
set -e
mkdir d
echo 'static int z;' | cc -xc -c - -o d/z.o
for number in {1..265}; do
    ln -s . "d/$number"
done
printf '%s\n' d/{1..265}/{1..265}/z.o > inputs
