#!/bin/bash
# Packs a link into `r.tar`, keeps its output as `first`, and removes its inputs. These are named in
# every way, and some of the names would do harm in a shell.
set -e
working="old/it's \$(touch hurt)"
versions="v \$x.map"
mkdir -p "$working" old/lib old/out
mv ./*.o old

cd "$working"
ar rcT ../lib/libk.a ../kernel.o
echo 'INPUT(-lk)' > ../lib/libscript.so
echo '{ local: *; };' > "$versions"
echo "$HERE/old/triple.o" > inputs
SYCLINK_DEVICE_OPT_LEVEL=1 "$SYCLINK" --repro "$HERE/r.tar" --cache=off \
    icpx -fsycl ../main.o @inputs "-Wl,-L$HERE/old/lib,-lscript" "-Wl,--version-script=$versions" \
    -o "$HERE/old/out/app"

cd "$HERE"
mv old/out/app first
rm -r old
