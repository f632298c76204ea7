; RUN: not skel-widen --lanes 6 %s 2>&1 | FileCheck %s

; CHECK: nothing{{.*}}the lane count must be a power of two up to 64
define void @nothing() {
  ret void
}
