#!/bin/bash
# static.sh BUILD FOLDER: makes the self-contained program, one file that needs only Linux.
set -euo pipefail
build=$1 program=$2/obhead
own=inspector/cli/packaging/libself-contained.a

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

log=$(ninja -C "$build" $own inspector/libobhead-internals.a) || {
    echo "$log" >&2
    exit 1
}

# libdw has functions of the same names.
libdwarf=$(cc -print-file-name=libdwarf.a)
nm --quiet --defined-only --extern-only "$libdwarf" |
    awk '$3 ~ /^dwarf_/ { print $3, "renamed_" $3 }' >"$work/names"
objcopy --redefine-syms "$work/names" "$libdwarf" "$work/libdwarf.a"

mapfile -t stand_ins < <(nm "$build/$own" | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
mkdir -p "$2"
cc -static-pie -s -o "$program" "${stand_ins[@]}" -Wl,--gc-sections,--fatal-warnings \
    -Wl,--whole-archive "$build/$own" -Wl,--no-whole-archive \
    "$build/inspector/libobhead-internals.a" "$work/libdwarf.a" \
    -larchive -ldw -lelf -lgmp -liberty -ljansson -lsqlite3 -lunistring -ldeflate \
    -lbz2 -llz4 -llzma -lm -lz -lzstd
echo "$program"
