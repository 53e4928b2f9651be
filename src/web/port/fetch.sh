#!/usr/bin/env bash
# Usage: fetch.sh FOLDER
#
# Unpacks there the sources of the libraries whose packages are installed, and gives them headers for WebAssembly.
# It takes them from the system's own archives, and changes none of the system's settings.
set -euo pipefail
port=$(realpath "$(dirname "$0")")
mkdir -p "$1"/{apt/partial,include}
cd "$1"

# Only the authors' own archives are used, which a release's updates do not change.
# shellcheck disable=SC2016 # apt fills these in
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT) #$(ORIGIN)' |
    grep -E ' [a-z]+ [a-z]+ #(Debian|Ubuntu)$' | sort -u >sources.list
apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$PWD/apt" -o "Dir::Cache=$PWD/apt" -o APT::Sandbox::User="$(id -un)")
"${apt[@]}" update

unpack() {
    mkdir -p "$1"
    (cd "$1" && "${apt[@]}" source --download-only "$2" >/dev/null &&
        tar -xf ./*.orig.tar.?z --strip-components 1 --wildcards "${@:3}" && rm -f ./*.tar.* ./*.dsc)
}
unpack glib glib2.0 '*/glib/*'
unpack pcre pcre2 '*/src/*'
unpack gsl gsl
unpack r r-base '*/src/nmath/*'
unpack jansson jansson '*/src/*'
unpack csv libcsv
unpack sparse suitesparse '*/AMD/*' '*/LDL/*' '*/SuiteSparse_config/*'

# The installed headers serve any processor, but for GLib's sizes.
system=$(pkg-config --variable=includedir gsl)
ln -sf "$system"/{gsl,suitesparse,csv.h,jansson.h,jansson_config.h} include
sed -E -e 's/signed long (gu?int64)/signed long long \1/' -e 's/##(U?)L\)/##\1LL)/' \
    -e 's/(G_GU?INT64_(MODIFIER|FORMAT) ")l/\1ll/' -e 's/(GLIB_SIZEOF_\w+ +)8/\14/' -e '/G_VA_COPY_AS_ARRAY/d' \
    -e 's/(define G(U?LONG|S?SIZE)_TO_.E.*INT)64/\132/' \
    "$(pkg-config --variable=libdir glib-2.0)/glib-2.0/include/glibconfig.h" >include/glibconfig.h
for library in glib gsl; do cp "$port/$library.config" "$library/config.h"; done
cp pcre/src/config.h.generic pcre/src/config.h
cp pcre/src/pcre2.h.generic pcre/src/pcre2.h
cp pcre/src/pcre2_chartables.c.dist pcre/src/pcre2_chartables.c
touch jansson/src/jansson_private_config.h fetched
