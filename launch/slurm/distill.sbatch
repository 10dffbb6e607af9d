#!/bin/bash
# Train a student on a teacher's labels. Takes the arguments of `entitype distill`:
#   sbatch --gres=gpu:1 distill.sbatch teacher --corpus corpus --out student
#SBATCH --job-name=distill
#SBATCH --time=8:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

"${ENTITYPE_PYTHON:-python}" -P -m entitype.launch distill "$@"
[[ -z ${ENTITYPE_RECEIPT:-} ]] || touch "$ENTITYPE_RECEIPT"
