#!/bin/sh
# Measures the unroll sweep again, into site/data/dot-product.json. Needs gcc and hyperfine, and an idle machine.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
for factor in 1 2 4 8 16 32 64; do
    gcc -O2 -fno-tree-vectorize -DUNROLL=$factor "$here/dot.c" -o dot_$factor
done
hyperfine --shell=none --warmup 3 --runs 20 --parameter-list unroll 1,2,4,8,16,32,64 './dot_{unroll}' \
    --export-json "$here/../data/dot-product.json"
