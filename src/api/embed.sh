#!/bin/sh
# Usage: embed.sh FILE...
# Writes the rows of shipped.c's table: each file's path, bytes and length.
set -eu
for file; do
    printf '{.name = "%s", .text = (const char *)(const unsigned char[]){\n' "$file"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    printf '0}, .length = %d},\n' "$(wc -c <"$file")"
done
