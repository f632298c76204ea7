#!/usr/bin/env bash
# Makes one of CPack's packages, unpacks it, and builds the outside project against it with each compiler.
# usage: package.sh DEB|TGZ BUILD_FOLDER COMPILER...
source "$(dirname "$0")/common.sh"
kind=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cpack --config "$build/CPackConfig.cmake" -G "$kind" -B "$work"
if [[ $kind == TGZ ]]; then
  tar -C "$work" -xf "$work"/skel-*.tar.gz
  prefix=$(echo "$work"/skel-*/)
else
  dpkg-deb --extract "$work"/skel_*.deb "$work/root"
  prefix=$work/root/usr

  # It depends on the owner of each library that it loads, and on no LLVM.
  depends=" $(dpkg-deb --field "$work"/skel_*.deb Depends) "
  [[ $depends != *llvm* && $depends != *clang* && $depends != *skel* ]]
  needed=$(readelf -d "$prefix"/bin/* "$prefix"/lib*/libskel*.so | sed -nE '/libskel/d; s/.*NEEDED.*\[(.*)\]/\1/p' | sort -u)
  [[ -n $needed ]]
  for library in $needed; do
    owner=$(dpkg-query --search "*/$(gcc -print-multiarch)/$library" | sed -n '1s/:.*//p')
    [[ $depends == *" $owner"[\ ,]* ]]
  done
fi
[[ ! -e $prefix/test && ! -e $prefix/bench ]]

for compiler in "${@:3}"; do
  run_project "$work/${compiler##*/}" -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_PREFIX_PATH="$prefix"
done
