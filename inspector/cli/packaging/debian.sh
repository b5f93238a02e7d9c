#!/bin/bash
# debian.sh BUILD FOLDER: makes a Debian package of what `meson install` installs, under /usr.
set -euo pipefail
build=$(realpath "$1") folder=$2
top=$(realpath "$(dirname "$0")/../../..")
umask 022

# Those that a program names in its strings but is not linked to, which dpkg-shlibdeps cannot see.
late_libraries() {
    strings --data "$1" | grep --extended-regexp '^(/.*/)?lib[a-z0-9]+\.so\.[0-9]+$' | sort -u |
        grep --line-regexp --fixed-strings --invert-match \
            --file <(objdump --private-headers "$1" | awk '$1 == "NEEDED" { print $2 }')
}

work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
root=$work/debian/obhead

meson install -C "$build" --no-rebuild --quiet --strip --destdir "$work/staged"
program=$(find "$work/staged" -type f -path '*/bin/obhead')
mkdir -p "$root/DEBIAN" "$folder"
mv "${program%/bin/obhead}" "$root/usr"
program=$root/usr/bin/obhead

# Debian's own places and forms.
mv "$root/usr/share/zsh/site-functions" "$root/usr/share/zsh/vendor-completions"
gzip --best --no-name "$root/usr/share/man/man1/obhead.1"
install -D --mode 644 --target-directory "$root/usr/share/doc/obhead" "$top"/docs/*.md
cp --recursive "$top"/docs/{examples,guides} "$root/usr/share/doc/obhead"
find "$root" -name 'libobhead.so.*' -type f -exec chmod 644 {} +

touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$program" | cut -d = -f 2-)

# Nothing records which of a late library's functions are called, so any release will do that is as
# new as the one that was built against.
for name in $(late_libraries "$program"); do
    [[ $name == /* ]] || name=$(cc -print-file-name="$name")
    owner=$(dpkg-query --search "$(realpath "$name")")
    depends+=$(dpkg-query --show --showformat ', ${Package} (>= ${source:Upstream-Version})' \
        "${owner%: *}")
done

version=$("$program" --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)
cat >"$root/DEBIAN/control" <<END
Package: obhead
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-$(id --user --name)} <${DEBEMAIL:-$(id --user --name)@localhost}>
Installed-Size: $(du --summarize --apparent-size --block-size 1K "$root/usr" | cut -f 1)
Depends: $depends
Suggests: gdb (>= 13)
Section: devel
Priority: optional
Description: $(sed -n 's/^Description: //p' "$(find "$root" -name obhead.pc)")
 Shows objects, attributes, stacks and the heap, for a crash, a hang or a leak.
 This package has the command, the GDB plugin, and the C library and its headers.
END
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
install /dev/stdin "$root/DEBIAN/prerm" <<'END'
#!/bin/sh -e
# GDB's Python leaves this when root uses the plugin.
rm -rf /usr/share/obhead/obhead/__pycache__
END
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

package=$folder/obhead_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
