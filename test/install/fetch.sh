#!/usr/bin/env bash
# Builds the outside project with skel as a subproject, cloned from a git repository of the working tree.
# WORK is kept, so that a later run compiles only what has changed.
# usage: fetch.sh SOURCE_FOLDER WORK [--in-clone FOLDER] CMAKE_OPTION...
source "$(dirname "$0")/common.sh"
source=$1 work=$2 build=$2/build clone=$2/build/_deps/skel-src
shift 2

git -C "$source" rev-parse --git-dir || { echo "Skipped: $source is no git checkout."; exit 77; }
git init --quiet --bare --initial-branch main "$work/skel.git"
snapshot=(git -C "$source" --git-dir "$work/skel.git" --work-tree . -c user.name=test -c user.email=test@localhost)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --allow-empty --message "The working tree"
options=(-DSKEL_URL="file://$work/skel.git")

# ccache has the main build's files only for a folder that lies in the clone as that one does in the sources.
# Cloning would delete such a folder, so another does the cloning.
if [[ $1 == --in-clone ]]; then
  cmake -S "$project" -B "$build" "${options[@]}" "${@:3}" >/dev/null
  build=$clone/$2
  options+=(-DFETCHCONTENT_SOURCE_DIR_SKEL="$clone" "-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_BASEDIR=$clone;ccache")
  shift 2
fi
run_project "$build" "${options[@]}" "$@"

# A subproject adds nothing to what its parent installs, packs or lists.
cmake --install "$build" --prefix "$work/installed"
[[ ! -e $work/installed && ! -e $build/CPackConfig.cmake && ! -e $build/compile_commands.json ]]
