#!/usr/bin/env bash
# One search on several processes of this machine, with KerasTuner's chief and workers.
#
#   tuning/parallel.sh WORKERS --train pairs.csv --out search [other flags of pwim tune]
#
# PORT is the chief's port (default 8000). With GPUS=n, the processes take GPUs 0 to n-1 in turn.
set -euo pipefail

workers=${1:-}
if ! [[ $workers =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 WORKERS FLAGS_OF_PWIM_TUNE..." >&2
  exit 2
fi
shift
export KERASTUNER_ORACLE_IP=127.0.0.1 KERASTUNER_ORACLE_PORT=${PORT:-8000}

pids=()
trap 'kill "${pids[@]}" 2>/dev/null || true; wait' EXIT
trap 'exit 1' INT TERM
for number in $(seq 0 "$workers"); do
  (
    if [[ -n ${GPUS:-} ]]; then export CUDA_VISIBLE_DEVICES=$((number % GPUS)); fi
    if ((number == 0)); then id=chief; else id=tuner$number; fi
    KERASTUNER_TUNER_ID=$id exec pwim tune --memory-growth "$@"
  ) &
  pids+=($!)
done

# The chief would wait for ever for the trial of a worker that died, so any failure ends them all.
# The same command then resumes the search.
running=("${pids[@]}")
while kill -0 "${pids[0]}" 2>/dev/null; do
  sleep 1
  for place in "${!running[@]}"; do
    if ((place > 0)) && ! kill -0 "${running[place]}" 2>/dev/null; then
      wait "${running[place]}"
      unset "running[place]"
    fi
  done
done
wait "${pids[0]}"
