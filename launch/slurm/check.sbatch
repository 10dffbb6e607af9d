#!/bin/bash
# Check the GPUs and their collectives, and name the node that fails. Give it pretraining's resources:
#   sbatch --nodes=2 --gres=gpu:4 --ntasks-per-node=4 check.sbatch --seconds 60
#SBATCH --job-name=check
#SBATCH --time=15:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

"${ENTITYPE_PYTHON:-python}" -P -m entitype.launch.health "$@"
