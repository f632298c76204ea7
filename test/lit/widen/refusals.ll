; RUN: not skel-widen --lanes 6 %s 2>&1 | FileCheck %s --check-prefix=LANES
; RUN: not skel-widen --lanes 8 %s 2>&1 | FileCheck %s --check-prefix=VECTOR

; LANES:  pairs{{.*}}the lane count must be a power of two up to 64
; VECTOR: pairs{{.*}}a vector or an aggregate differs between lanes
define void @pairs(ptr %in, ptr %out) {
  %lane = call i64 @skel.lane.i64()
  %from = getelementptr <2 x float>, ptr %in, i64 %lane
  %pair = load <2 x float>, ptr %from
  store <2 x float> %pair, ptr %out
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
