#!/usr/bin/env bash
# Packs build/ttbulk, and imports a file with the program out of the .deb and out of the tarball.
# Both are unpacked in a temporary directory, so the system stays as it was.
set -euo pipefail
build=$(cd "$(dirname "$0")/../build" && pwd)
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"

cpack --config "$build/CPackConfig.cmake" -B packages >cpack.log
apt-get install --simulate --no-install-recommends ./packages/*.deb >apt.log
dpkg-deb --extract packages/*.deb deb
mkdir tarball
tar -xzf packages/*.tar.gz -C tarball --strip-components=1

depends=$(dpkg-deb --field packages/*.deb Depends)
echo "Depends: $depends"
for library in $(objdump -p deb/usr/bin/ttbulk | awk '$1 == "NEEDED" { print $2 }'); do
  if ! dpkg-query --search "*/$library" | cut -d: -f1 | grep -Fwf - <(echo "$depends") >/dev/null; then
    echo "The .deb depends on no package that has $library" >&2
    exit 1
  fi
done

# A host has Debian's C++ library, not the compiler's.
mkdir libraries
ln -s "$(dpkg-query --listfiles libstdc++6 | grep -E '/libstdc\+\+\.so\.6\.[0-9.]+$')" \
  libraries/libstdc++.so.6
export LD_LIBRARY_PATH=$work/libraries

for prefix in "$work/deb/usr" "$work/tarball"; do
  examples=$prefix/share/doc/ttbulk/examples
  "${TARANTOOL:-tarantool}" "$examples/server.lua" "$prefix/server.sock" >"$prefix/server.log" &
  until grep -qs '^Ready' "$prefix/server.log"; do
    kill -0 $!
    sleep 0.05
  done
  uri=demo:demo@unix/:$prefix/server.sock
  "$prefix/bin/ttbulk" import "$uri" "$examples/products.csv" products --quiet
  "$prefix/libexec/ttbulk/crud/main" verify "$uri" "$examples/products.csv" products --exact --quiet
  echo "${prefix#"$work/"}: imported and verified"
done
