#!/usr/bin/env bash
# Installs the Debian packages that are missing, and nothing if none is.
#
#   cmake/install-deps.sh [tarantool] [tests] [postgresql] [packaging] [lint]
#
# The libraries of the build are always included, and each argument adds a group. GCC 16 and
# CMake 4.4 must be there already: Debian 12 has neither.
set -euo pipefail

packages=(
  libc6-dev ninja-build pkgconf
  libasio-dev libcctz-dev libcli11-dev libfast-float-dev libfccp-dev libfmt-dev libhwy-dev
  libluajit-5.1-dev libmsgpack-cxx-dev libsimdjson-dev libspdlog-dev libssl-dev libxxhash-dev
  libcurl4-openssl-dev libpq-dev libpugixml-dev libtomlplusplus-dev libzstd-dev
  nlohmann-json3-dev tzdata zlib1g-dev
)
for group in "$@"; do
  case $group in
    # A Tarantool from elsewhere serves as well, and Debian's would replace it.
    tarantool) command -v "${TARANTOOL:-tarantool}" >/dev/null || packages+=(tarantool) ;;
    tests) packages+=(catch2 librapidcheck-dev curl gzip openssl zstd) ;;
    # The tests that need it are skipped without it.
    postgresql) packages+=(postgresql) ;;
    # What cpack needs, and what reads the man page and the completions in the tests.
    packaging) packages+=(dpkg-dev file groff-base zsh) ;;
    lint) packages+=(clang-format-22 clang-tidy-22 git lua-check shellcheck) ;;
    *)
      echo "usage: $0 [tarantool] [tests] [postgresql] [packaging] [lint]" >&2
      exit 2
      ;;
  esac
done

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. Make sure you have: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -qx installed; then
    missing+=("$package")
  fi
done
if ((${#missing[@]} == 0)); then
  exit 0
fi

as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing and there is no sudo. As root, run:" >&2
    echo "  apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --yes --no-install-recommends "${missing[@]}"
