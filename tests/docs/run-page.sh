#!/usr/bin/env bash
# Usage: tests/docs/run-page.sh PROGRAM PAGE.md FOLDER
#
# Runs the commands of a page's sh blocks in order, as a reader would, in a folder laid out like the checkout.
# A block of any other language whose first line is "# NAME.EXT" is saved under that name. A comment at the end of
# a command says if it is to be treated otherwise:
#
#   # slow ...   # installs ...   # ... your own ...    It is only parsed, and bcpc's options are checked.
#   # fails ...                                         It must fail.
#
# A make command is a dry run in the checkout, since the tests are themselves run by make.
# If Rscript or python3 is absent, its commands are left out, and the exit status is 77.
# FIT_TIME replaces the ten minutes that a fit may take, which are too few under an emulator.
set -euo pipefail
program=$(realpath "$1")
page=$(realpath "$2")
checkout=$(realpath "$(dirname "$0")/../..")

mkdir -p "$3/build"
cd "$3"
cp -R "$checkout/models" "$checkout/docs" .
if [[ -z ${FIT_TIME-} ]]; then
    ln -s "$program" build/bcpc
else
    cat >build/bcpc <<END
#!/usr/bin/env bash
[[ \$1 =~ ^(fit|resume|sensitivity)$ ]] && set -- "\$1" --max-time ${FIT_TIME@Q} "\${@:2}"
exec ${program@Q} "\$@"
END
    chmod +x build/bcpc
fi
PATH=$PWD/build:$PATH

make() {
    MAKEFLAGS='' command make --dry-run --directory "$checkout" "$@" >/dev/null
}

parse_only() {
    bash -n <<<"$1"
    [[ $1 =~ ^(build/)?bcpc\ ([a-z]+) ]] || return 0
    local help word
    help=$(bcpc "${BASH_REMATCH[2]}" --help)
    for word in $(grep -oE ' --[a-z-]+' <<<"$1"); do
        grep -qE -- "^  $word( |$)" <<<"$help" || { echo "there is no option $word" >&2; return 1; }
    done
}

run() {
    echo "\$ $1" >&2
    if [[ $1 =~ \#\ (slow|installs|.*your\ own) ]]; then
        parse_only "$1"
    elif [[ $1 =~ ^(Rscript|python3)\  ]] && ! command -v "${BASH_REMATCH[1]}" >/dev/null; then
        absent+=" ${BASH_REMATCH[1]}"
    elif [[ $1 =~ \#\ fails ]]; then
        if eval "$1"; then return 1; fi
    else
        eval "$1"
    fi
}

block=none command='' absent=''
while IFS= read -r line <&3; do
    if [[ $line == '```'* ]]; then
        [[ -z ${command//$'\n'/} ]] || { echo "this command is not whole: $command" >&2; exit 1; }
        [[ $block == none ]] && block=${line:3} || block=none
        [[ $block =~ ^(none|sh)$ ]] || block=opening
        command=''
    elif [[ $block == sh ]]; then
        command+=$line$'\n'
        # It is whole once it neither ends in a backslash nor leaves a quote or a loop open.
        if [[ -n $line && $line != *\\ ]] && bash -n <<<"$command" 2>/dev/null; then
            run "${command%$'\n'}"
            command=''
        fi
    elif [[ $block == opening ]]; then
        [[ $line =~ ^#\ ([a-z0-9_-]+\.[A-Za-z]+)$ ]] && block=file file=${BASH_REMATCH[1]} && : >"$file" || block=other
    elif [[ $block == file ]]; then
        printf '%s\n' "$line" >>"$file"
    fi
done 3<"$page"
[[ -z $absent ]] || { echo "not installed:$absent" >&2; exit 77; }
