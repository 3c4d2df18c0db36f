#!/usr/bin/env bash
# Complete a taxonomy as a Slurm job array, one GPU a shard: scripts/slurm.sh TAXONOMY OUT [SHARDS [OPTION...]]
# The options go to `complete`. OUT's folder must be on storage that all nodes share.
# A shard that is pre-empted is queued again, and resumes. Set SBATCH_PARTITION, SBATCH_TIMELIMIT and so on as usual.
set -euo pipefail
taxonomy=$1 out=$2 shards=${3:-8}
work=$out.shards
mkdir -p "$work"

# One job from a script on standard input, so that file names stay arguments.
submit() {
    local script=$1
    shift
    printf '#!/usr/bin/env bash\nset -euo pipefail\n%s\n' "$script" |
        sbatch --parsable --requeue --output "$out.%A_%a.log" "$@" | cut -d';' -f1
}

# The graph and the model are made once, so that every shard scores with the same ones.
first=$(submit 'gpu-transit prepare "$1" -o "$2/graph.transit"
                gpu-transit train "$2/graph.transit" -o "$2/model"' \
    --gpus 1 /dev/stdin "$taxonomy" "$work")

array=$(submit 'exec gpu-transit complete "$1/graph.transit" --model "$1/model" --shard "$SLURM_ARRAY_TASK_ID/$2" \
                    -o "$1/$SLURM_ARRAY_TASK_ID-of-$2.shard" "${@:3}"' \
    --gpus 1 --array "1-$shards" --dependency "afterok:$first" /dev/stdin "$work" "$shards" "${@:4}")

submit 'gpu-transit merge "$1"/*-of-"$3".shard -o "$2"
        rm "$1"/*-of-"$3".shard "$1/graph.transit" "$1/model"
        rmdir "$1"' \
    --dependency "afterok:$array" /dev/stdin "$work" "$out" "$shards"
