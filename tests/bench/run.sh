#!/usr/bin/env bash
# Builds and runs the benchmark. Tables go to stdout, all else to stderr. Try --help, and see
# docs/performance.md.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

{
  "$root/cmake/install-deps.sh" tarantool tests
  CMAKE_GENERATOR=Ninja cmake -S "$root" -B "$root/build" --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DTTBULK_TESTS=ON
  cmake --build "$root/build" --parallel "$(nproc)" --target bench
} >&2
exec "$root/build/tests/bench/bench" "$@"
