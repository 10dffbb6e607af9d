#!/bin/bash
# Build a corpus. Takes the arguments of `entitype corpus build`. On one node:
#   sbatch --cpus-per-task=32 corpus.sbatch dump.xml.bz2 --out corpus
# On many, submit one job for each phase, and make extract, annotate and count arrays from 0:
#   sbatch --array=0-63 --dependency=afterok:ID corpus.sbatch dump.xml.bz2 --out corpus --phase extract
#SBATCH --job-name=corpus
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

share=()
[[ " $*" == *" --workers"* ]] || share+=(--workers "${SLURM_CPUS_PER_TASK:-1}")
if [[ -n ${SLURM_ARRAY_TASK_ID:-} && " $*" != *" --task"* ]]; then
    share+=(--task "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT")
fi
"${ENTITYPE_PYTHON:-python}" -P -m entitype.launch corpus build "${share[@]}" "$@"
[[ -z ${ENTITYPE_RECEIPT:-} ]] || touch "$ENTITYPE_RECEIPT"
