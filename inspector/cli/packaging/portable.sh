#!/bin/bash
# portable.sh BUILD FOLDER: makes the self-contained copy, which needs only Linux and /proc.
set -euo pipefail
# shellcheck source=inspector/cli/packaging/libraries.sh
source "$(dirname "$0")/libraries.sh"
build=$1 copy=$2/obhead-portable
built=inspector/cli/packaging

# These would bring in ICU, curl and TLS, several times the size of all the rest.
left_out='libarchive|libdebuginfod'

log=$(ninja -C "$build" $built/portable-launcher $built/portable-program) || {
    echo "$log" >&2
    exit 1
}
program=$build/$built/portable-program
rm -rf "$copy"
install -D --strip "$build/$built/portable-launcher" "$copy/obhead"
install -D --strip "$program" "$copy/lib/obhead"
loader=$(readelf --program-headers "$program" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
install "$loader" "$copy/lib"
ln --symbolic "$(basename "$loader")" "$copy/lib/ld.so"

# glibc loads libgcc_s by itself, to end a thread.
wanted=("$build/inspector/cli/obhead")
for name in $(lazy_libraries "$program" | grep -Ev "$left_out") libgcc_s.so.1; do
    wanted+=("$(library_path "$name")")
done
{
    printf '%s\n' "${wanted[@]:1}"
    ldd "${wanted[@]}" | awk '$2 == "=>" { print $3 }'
} | sort -u | xargs --delimiter '\n' -I {} install --mode 644 {} "$copy/lib"

# Tables are measured in this locale, and sources in Latin-1 are shown through this converter.
install -D --mode 644 /usr/lib/locale/C.utf8/LC_CTYPE "$copy/lib/C.utf8/LC_CTYPE"
install --mode 644 "$(library_path gconv/ISO8859-1.so)" "$copy/lib"
printf '%s\n' 'alias LATIN1// ISO-8859-1//' 'module ISO-8859-1// INTERNAL ISO8859-1 1' \
    >"$copy/lib/gconv-modules"
echo "$copy"
