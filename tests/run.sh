#!/usr/bin/env bash
# Installs what is missing, builds everything and runs every test. Arguments go to cmake.
#
#   TARANTOOL      the server's binary (default: tarantool)
#   TTBULK_CRUD    the folder of a crud version to use instead of the one that Lua finds, or none
#   TTBULK_ROUTE   test one route only: box, box_no_eval, crud, stand_in or direct
#   TTBULK_CORPUS  a folder with vega-datasets/airports.csv and csv-spectrum/
#   TTBULK_SEED    the seed of the fault suite (default: 1)
#   TTBULK_KILLS   how many random kills the fault suite spreads over the routes and engines
set -euo pipefail
cd "$(dirname "$0")/.."

cmake/install-deps.sh tarantool tests
CMAKE_GENERATOR=Ninja cmake -S . -B build -DTTBULK_TESTS=ON "$@"
cmake --build build --parallel "$(nproc)"
ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error
