#!/bin/bash
# Prints the path of libsmartcols.a. Debian 12 has none, so there it is built once, from the source
# package that the system's own mirror has and apt verifies.
set -euo pipefail

downloads=${OBHEAD_DOWNLOADS:-${XDG_CACHE_HOME:-$HOME/.cache}/obhead-dev}
built=$downloads/libsmartcols-$(pkg-config --modversion smartcols)-$(uname --machine).a
for archive in "$(cc -print-file-name=libsmartcols.a)" "$built"; do
    if [[ $archive == /* && -e $archive ]]; then
        echo "$archive"
        exit
    fi
done

# With lists of its own, apt needs neither root nor a deb-src line in the system's sources.
fetch() {
    apt-cache madison libsmartcols-dev |
        sed -n 's#.* | \([^ ]*\) \([^ ]*\)/\([^ /]*\) [^ ]* Packages$#deb-src \1 \2 \3#p' |
        tail --lines 1 >sources.list
    [[ -s sources.list ]] || { echo "apt knows no mirror; run apt-get update" && return 1; }
    local apt=(apt-get -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
    mkdir lists && "${apt[@]}" update && "${apt[@]}" source --download-only util-linux
}

compile() {
    tar --extract --strip-components 1 --file util-linux_*.orig.tar.xz &&
        ./configure --disable-all-programs --enable-libsmartcols --disable-shared --disable-nls \
            --disable-dependency-tracking --with-pic CFLAGS=-O2 &&
        make --jobs "$(nproc)" libsmartcols.la
}

echo "building $built" >&2
mkdir -p "$downloads"
work=$(mktemp --directory --tmpdir="$downloads")
trap 'rm -rf "$work"' EXIT
(cd "$work" && fetch && compile) >"$work/log" 2>&1 || {
    tail --lines 30 "$work/log" >&2
    exit 1
}
mv "$work/.libs/libsmartcols.a" "$built"
echo "$built"
