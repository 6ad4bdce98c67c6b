#!/usr/bin/env bash
# Loads one file with N importers at once. Each takes a stable share of the keys and keeps its own
# files (progress.2of4.json and so on), so running this again resumes whatever is unfinished.
#
#   examples/import-in-parts.sh N URI FILE SPACE [FLAG...]
#
# To spread the importers over hosts, give each the same file and its own --part:
#   parallel -S host1,host2 ttbulk import ... --progress --part {}/4 ::: 1 2 3 4
# or, in a Kubernetes indexed Job:
#   ttbulk import ... --progress --part "$((JOB_COMPLETION_INDEX + 1))/4"
set -euo pipefail

if (($# < 4)); then
  echo "usage: $0 N URI FILE SPACE [FLAG...]" >&2
  exit 2
fi
parts=$1
shift

importers=()
for ((part = 1; part <= parts; part++)); do
  "${TTBULK:-$(dirname "$0")/../build/ttbulk}" import "$@" --progress --part "$part/$parts" &
  importers+=($!)
done

# Code 3 (finished, with rejected rows) must not hide another part's failure.
result=0
for importer in "${importers[@]}"; do
  code=0
  wait "$importer" || code=$?
  if ((code != 0 && (result == 0 || result == 3))); then
    result=$code
  fi
done
exit "$result"
