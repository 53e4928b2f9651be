#!/usr/bin/env bash
# Usage: deb.sh STAGE OUT MAINTAINER
# Packs the installation in STAGE/debian/bcpc, the layout that dpkg-shlibdeps expects, as OUT/bcpc_*.deb.
set -euo pipefail
umask 022
out=$(realpath "$2")
cd "$1"
root=debian/bcpc
program=$root/usr/bin/bcpc
plugin=$root/usr/lib/bcpc/bcpc-jit.so
mkdir "$root/DEBIAN"
touch debian/control

packages_for() {
    dpkg-shlibdeps -O "$1" | sed -n 's/^shlibs:Depends=//p'
}

strip "$program"
strip --strip-unneeded "$root/usr/lib/libbcpc.so"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
gzip -9n "$root/usr/share/man/man1/bcpc.1"
version=$("$program" --version)
depends="$(packages_for "$program")"
recommends=''
if [[ -e $plugin ]]; then
    strip --strip-unneeded "$plugin"
    recommends=$(packages_for "$plugin" | grep -o 'libllvm[^,]*')
fi

grep -v '^Recommends: $' >"$root/DEBIAN/control" <<CONTROL
Package: bcpc
Version: ${version#bcpc }
Architecture: $(dpkg --print-architecture)
Maintainer: $3
Section: science
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: $depends
Recommends: $recommends
Description: compiler from BUGS models to fast samplers
 bcpc compiles a Bayesian model, written in the language of JAGS and WinBUGS,
 to a sampler made for it. It comes with change point models for cohort data.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$out"
