#!/bin/bash
# Tag documents. Takes the arguments of `entitype tag`. On one node:
#   sbatch --cpus-per-task=32 tag.sbatch tagger news.parquet --to parquet --out tagged/
# On many, submit one job for each of the phases plan, tag and finish, the second as an array from 0:
#   sbatch --array=0-63 --dependency=afterok:ID tag.sbatch tagger news.parquet --out tagged/ --phase tag
#SBATCH --job-name=tag
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

share=()
[[ " $*" == *" --workers"* ]] || share+=(--workers "${SLURM_CPUS_PER_TASK:-1}")
if [[ -n ${SLURM_ARRAY_TASK_ID:-} && " $*" != *" --task"* ]]; then
    share+=(--task "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT")
fi
"${ENTITYPE_PYTHON:-python}" -P -m entitype.launch tag "${share[@]}" "$@"
