#!/usr/bin/env bash
# A throwaway cluster with an empty space `products`: a crud router and two vshard storages.
#
#   examples/cluster/start.sh [ROUTER_ADDRESS STORAGE_ADDRESS STORAGE_ADDRESS]
set -euo pipefail

tarantool=${TARANTOOL:-tarantool}
if (($# == 0)); then
  set -- 127.0.0.1:3301 127.0.0.1:3302 127.0.0.1:3303
elif (($# != 3)); then
  echo "usage: $0 [ROUTER_ADDRESS STORAGE_ADDRESS STORAGE_ADDRESS]" >&2
  exit 2
fi
if ! "$tarantool" -e 'os.exit(package.search("crud") and package.search("vshard") and 0 or 1)'; then
  echo "Tarantool does not find crud and vshard. In this directory, run: tt rocks install crud" >&2
  exit 1
fi

members=()
trap 'kill "${members[@]}" 2>/dev/null || true; wait' EXIT
for number in 1 2 0; do
  "$tarantool" "$(dirname "$0")/instance.lua" "$number" "$@" &
  members+=($!)
done
wait -n
