#!/bin/bash
# Write a corpus's own labels as a file to train on. Takes the arguments of `entitype corpus export`:
#   sbatch export.sbatch corpus --format conll --types coarse --complete --out labels.conll
#SBATCH --job-name=export
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

"${ENTITYPE_PYTHON:-python}" -P -m entitype.launch corpus export "$@"
[[ -z ${ENTITYPE_RECEIPT:-} ]] || touch "$ENTITYPE_RECEIPT"
