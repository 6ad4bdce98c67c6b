#!/usr/bin/env bash
# From a fresh checkout to imported rows: builds ttbulk, starts a throwaway Tarantool, imports a
# file with one bad row, mends the row, resumes, and shows what the server holds.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
tarantool=${TARANTOOL:-tarantool}

say() {
  printf '\n== %s\n' "$1"
}

# Shows a ttbulk command, runs it, and checks that it exits with the code in $1.
ttbulk_exits() {
  local expected=$1 code=0
  shift
  echo "\$ ttbulk $*"
  "$root/build/ttbulk" "$@" || code=$?
  if ((code != expected)); then
    echo "ttbulk exited with $code, not $expected" >&2
    exit 1
  fi
}

say "Building"
cmake/install-deps.sh tarantool
CMAKE_GENERATOR=Ninja cmake -S . -B build --log-level=WARNING
cmake --build build --target ttbulk --parallel "$(nproc)"

say "Starting Tarantool"
work=$(mktemp -d)
cd "$work"
"$tarantool" "$root/examples/server.lua" "$work/server.sock" >server.log 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
until grep -qs '^Ready' server.log; do
  if ! kill -0 "$server" 2>/dev/null; then
    cat server.log >&2
    exit 1
  fi
  sleep 0.05
done
uri=demo:demo@unix/:./server.sock

say "Importing a file whose line 5 has a bad price"
sed 's/59\.99/ask us/' "$root/examples/products.csv" | tee products.csv
echo
ttbulk_exits 3 import "$uri" products.csv products --on-error=skip

say "The rejected row is in error.csv, and import.log says why"
cat error.csv import.log

say "Mending the row and resuming: only that row is sent"
sed -i 's/ask us/59.99/' products.csv
ttbulk_exits 0 import "$uri" products.csv products --on-error=skip --progress

say "What the server holds"
"$tarantool" -e "
  local rows = require('net.box').connect('$uri').space.products:select()
  for _, row in ipairs(rows) do print(row:unpack()) end
  os.exit(#rows == 5 and 0 or 1)"

say "Done. The binary is build/ttbulk"
