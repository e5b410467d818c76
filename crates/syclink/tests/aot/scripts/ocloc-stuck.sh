#!/bin/bash
# An ocloc whose first three jobs succeed. The fourth starts a child and hangs. Then the fifth sends
# $signal to syclink or, without one, fails. All succeed once $here/healthy exists.
set -e
: "${here:?}"
output=$2 input=$4

if [[ ! -d $here/healthy ]]; then
    # Without an assignment, syclink would take `number` for a variable of the environment.
    number=
    for number in 1 2 3 4 5; do
        if mkdir "$here/job$number" 2> /dev/null; then
            break
        fi
    done
    if [[ $number = 4 ]]; then
        sleep 600 &
        echo $! > "$here/child"
        mkdir "$here/stuck"
        wait
    elif [[ $number = 5 ]]; then
        until [[ -d $here/stuck ]]; do
            sleep 0.05
        done
        if [[ -z ${signal?} ]]; then
            echo 'out of registers'
            exit 3
        fi
        kill "-$signal" $PPID
        sleep 600
    fi
fi
cat "$input" >> "$output"
