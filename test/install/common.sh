# What the scripts in this folder share.
set -euxo pipefail
project=$(dirname "${BASH_SOURCE[0]}")/project

# usage: run_project BUILD_FOLDER CMAKE_OPTION...
run_project() {
  local program
  cmake -S "$project" -B "$@" >/dev/null
  cmake --build "$1" --parallel "$(nproc)"
  for program in uses_skel uses_runtime uses_skelcl uses_skelc; do "$1/$program"; done
}
