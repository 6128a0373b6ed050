#!/bin/sh
# Prints the notices of the code by others that is in Tarn's programs, from the files that came
# with that code. It is one file because a slim Debian image keeps only a package's `copyright`.
#   deploy/notices.sh DUCKDB_FOLDER NANOARROW_FOLDER LLHTTP_NOTICE
set -eu
duckdb=$1 nanoarrow=$2 llhttp=$3

heading() {
    printf '\n\n======== %s ========\n\n' "$1"
}

# notice TITLE FILE...
notice() {
    heading "$1"
    shift
    for file; do
        [ -s "$file" ] || {
            echo "notices: a package must carry $file, which is missing" >&2
            exit 1
        }
        cat "$file"
        echo
    done
}

echo "These notices are for the code by others that is in Tarn's programs. None is for Tarn itself."

notice "DuckDB, in libduckdb.so" "$duckdb/LICENSE"

# Its source release has no file for the licence, which each source names in its first comment.
heading "nanoarrow, in tarn-worker"
sed -n '/^\/\//!q; s|^// \?||p' "$nanoarrow/src/nanoarrow/nanoarrow.h"
notice "The Apache License, for nanoarrow" /usr/share/common-licenses/Apache-2.0

notice "flatcc, in tarn-worker" "$nanoarrow/flatcc/NOTICE" "$nanoarrow/flatcc/LICENSE" \
    "$nanoarrow/flatcc/include/flatcc/portable/LICENSE"
notice "llhttp, in tarnd" "$llhttp"
