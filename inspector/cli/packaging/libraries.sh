# shellcheck shell=bash
# What a program loads only when it needs it, which neither ldd nor dpkg-shlibdeps can see.

# The libraries that it names in its strings but is not linked to.
lazy_libraries() {
    strings --data "$1" | grep --extended-regexp '^(/.*/)?lib[a-z0-9]+\.so\.[0-9]+$' | sort -u |
        grep --line-regexp --fixed-strings --invert-match \
            --file <(objdump --private-headers "$1" | awk '$1 == "NEEDED" { print $2 }')
}

library_path() {
    if [[ $1 == /* ]]; then echo "$1"; else cc -print-file-name="$1"; fi
}
