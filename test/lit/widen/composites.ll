; RUN: skel-widen --lanes 4 %s | FileCheck %s

; Neighbouring lanes' vectors are moved whole.
; CHECK-LABEL: @adjacent
; CHECK-COUNT-2: @llvm.masked.load.v4f32
; CHECK:         fneg <4 x float>
; CHECK-COUNT-2: @llvm.masked.store.v4f32
; CHECK-NEXT:    ret void
define void @adjacent(ptr %data) {
  %lane = call i64 @skel.lane.i64()
  %place = getelementptr <2 x float>, ptr %data, i64 %lane
  %pair = load <2 x float>, ptr %place
  %first = extractelement <2 x float> %pair, i32 0
  %negated = fneg float %first
  %result = insertelement <2 x float> %pair, float %negated, i32 1
  store <2 x float> %result, ptr %place
  ret void
}

; What has no vector form runs in each lane in turn.
; CHECK-LABEL: @swap
; CHECK:       phi { <4 x i32>, <4 x i1> }
; CHECK:       cmpxchg
; CHECK:       store <4 x i32>
define void @swap(ptr %word, ptr %out) {
  %lane = call i64 @skel.lane.i64()
  %outcome = cmpxchg ptr %word, i32 0, i32 1 monotonic monotonic
  %old = extractvalue { i32, i1 } %outcome, 0
  %place = getelementptr i32, ptr %out, i64 %lane
  store i32 %old, ptr %place
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
