#!/bin/bash
# Makes `bin/ocloc`, which runs the installed ocloc with a copy of `libigc` in `lib`.
# ocloc is not linked with this library, but opens it. Its launcher tells the loader where to look.
set -e
launcher=$(command -v ocloc)
libraries=$(grep -o 'library-path [^ ]*' "$launcher" | cut -d' ' -f2)
mkdir lib bin
cp -L "$libraries/libigc.so.2" lib
sed "s#--library-path #&$HERE/lib:#" "$launcher" > bin/ocloc
chmod +x bin/ocloc
