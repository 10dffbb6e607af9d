#!/usr/bin/env bash
# The tables of docs/results.md: all of them, or those of the experiment files that are given.
# Run it from the top of the checkout. The same command resumes.
set -euo pipefail
export OMP_NUM_THREADS=1
data=${DATA:-../shared/data}
out=runs/results

entitype corpus build "$data/wikipedia/enwiki-sample-multistream.xml.bz2" --out $out/corpus \
    --types "$data/types/enwiki-titles.tsv.gz" --tokenizer train --set vocabulary_size=8000

(($#)) || set -- experiments/*.toml
files=("$@")

# provide NAME COMMAND...: runs the command into $out/NAME, if one of the files reads that.
provide() {
    if grep --quiet --fixed-strings "\"$out/$1\"" "${files[@]}"; then
        entitype "${@:2}" --out "$out/$1"
    fi
}
pretrain=(pretrain --corpus "$out/corpus")
provide mini "${pretrain[@]}" --config mini
provide small "${pretrain[@]}" --config small
provide untrained "${pretrain[@]}" --config small --steps 0
provide paper-objective "${pretrain[@]}" --config small --set masking.swap=0
provide ls ls --corpus $out/corpus
provide labels.conll corpus export $out/corpus --format conll --types coarse --complete

for file; do
    entitype compare "$file" --set "data=$data" --workers "$(nproc)" \
        --out "$out/$(basename "$file" .toml)"
done
