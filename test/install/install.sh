#!/usr/bin/env bash
# Installs skel elsewhere, and moves the installation to PREFIX.
# usage: install.sh BUILD_FOLDER PREFIX
set -euo pipefail
rm -rf "$2" "$2.first"
cmake --install "$1" --prefix "$2.first" >/dev/null
mv "$2.first" "$2"
