#!/bin/sh
# Packs what `make install` has put in a folder. `make deb` and `make tarball` call it.
#   deploy/package.sh deb|tarball FOLDER VERSION OUTPUT
set -eu
umask 022
deploy=$(cd "$(dirname "$0")" && pwd)
kind=$1 stage=$2 version=$3 output=$4

# relink PREFIX: the programs find their private libraries wherever PREFIX is, and look in no
# folder of the machine that built them.
# shellcheck disable=SC2016 # $ORIGIN is for the dynamic linker
relink() {
    for file in "$1"/lib/tarn/*; do
        patchelf --set-rpath '$ORIGIN' "$file"
    done
    patchelf --set-rpath '$ORIGIN/../lib/tarn' "$1/bin/tarn"
    patchelf --set-rpath '$ORIGIN/tarn' "$1/lib/libtarn.so.0"
}

# dependencies FILE...: the Debian packages, with versions, of the libraries that the files link.
# dpkg-shlibdeps wants to be in a source package, so it gets an empty one.
dependencies() (
    cd "$stage"
    mkdir debian
    touch debian/control
    dpkg-shlibdeps -O --warnings=0 --ignore-missing-info -lusr/lib/tarn "$@" >debian/found
    sed -n 's/^shlibs:Depends=//p' debian/found
    rm -r debian
)

pack_deb() {
    # shellcheck disable=SC2016
    patchelf --set-rpath '$ORIGIN' "$stage/usr/lib/tarn/tarn-worker"
    install -Dt "$stage/etc/tarn" -m 600 "$deploy/debian/tarnd.env"
    size=$(du -sk "$stage" | cut -f1)
    install -Dt "$stage/DEBIAN" "$deploy"/debian/postinst "$deploy"/debian/prerm "$deploy"/debian/postrm
    echo /etc/tarn/tarnd.env >"$stage/DEBIAN/conffiles"
    echo activate-noawait ldconfig >"$stage/DEBIAN/triggers"
    depends=$(dependencies "$stage/usr/bin/tarn" "$stage/usr/lib/libtarn.so.0" "$stage"/usr/lib/tarn/*)
    # A tilde sorts a prerelease before its release.
    sed "s/@VERSION@/$(echo "$version" | tr - '~')/; s/@ARCHITECTURE@/$(dpkg --print-architecture)/
         s/@SIZE@/$size/; s/@DEPENDS@/$depends/" "$deploy/debian/control" >"$stage/DEBIAN/control"
    dpkg-deb --root-owner-group -Zzstd -z9 --build "$stage" "$output" >/dev/null
}

# libraries FILE...: the paths of all that the files load, but for the C library, which must be
# the one that belongs to the machine's dynamic linker.
libraries() {
    ldd "$@" | awk '$2 == "=>" { print $3 }' | sort -u |
        grep -Ev '/lib(c|m|dl|rt|pthread|resolv|duckdb)\.so'
}

# bundle LIBRARY PREFIX: with its copyright notice, if a Debian package has one for it.
bundle() {
    install -t "$2/lib/tarn" "$1"
    package=$(dpkg-query --search "*/${1##*/}" 2>/dev/null | sed 's/:.*//; q')
    [ -z "$package" ] ||
        install -D -m 644 "/usr/share/doc/$package/copyright" "$2/share/doc/tarn/$package.copyright"
}

pack_tarball() {
    prefix=$stage/opt/tarn
    for library in $(libraries "$prefix/bin/tarn" "$prefix/lib/libtarn.so.0" "$prefix"/lib/tarn/*); do
        bundle "$library" "$prefix"
    done
    # Debian's notices refer to these texts, which another machine may lack.
    cp -r /usr/share/common-licenses "$prefix/share/"
    relink "$prefix"
    # shellcheck disable=SC2016 # for pkg-config
    sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$prefix/lib/pkgconfig/tarn.pc"
    mv "$prefix" "$stage/tarn-$version"
    tar --create --gzip --file "$output" --owner=0 --group=0 --sort=name -C "$stage" "tarn-$version"
}

"pack_$kind"
rm -r "$stage"
echo "$output"
