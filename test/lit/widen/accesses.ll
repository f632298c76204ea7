; How an address varies between lanes decides the form of its access.
; RUN: skel-widen --lanes 4 %s | FileCheck %s

; CHECK-LABEL: define void @backward
; CHECK:       [[ROW:%.*]] = load <4 x float>
; CHECK-NEXT:  %x = shufflevector <4 x float> [[ROW]], {{.*}} <i32 3, i32 2, i32 1, i32 0>
define void @backward(ptr %in, ptr %out, i64 %last) {
  %lane = call i64 @skel.lane.i64()
  %i = sub i64 %last, %lane
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %to = getelementptr float, ptr %out, i64 %lane
  store float %x, ptr %to
  ret void
}

; The second load ends on the last lane's element, after which the array may end.
; CHECK-LABEL: define void @every_other
; CHECK:       load <4 x float>
; CHECK-NEXT:  [[REST:%.*]] = getelementptr float, ptr %from, i64 3
; CHECK-NEXT:  load <4 x float>, ptr [[REST]]
; CHECK:       %x = shufflevector {{.*}} <i32 0, i32 2, i32 5, i32 7>
define void @every_other(ptr %in, ptr %out) {
  %lane = call i64 @skel.lane.i64()
  %i = mul i64 %lane, 2
  %from = getelementptr float, ptr %in, i64 %i
  %x = load float, ptr %from
  %to = getelementptr float, ptr %out, i64 %lane
  store float %x, ptr %to
  ret void
}

; CHECK-LABEL: define void @indices_from_data
; CHECK:       @llvm.masked.gather.v4f32
; CHECK:       @llvm.masked.scatter.v4f32
define void @indices_from_data(ptr %in, ptr %out, ptr %indices) {
  %lane = call i64 @skel.lane.i64()
  %i.address = getelementptr i32, ptr %indices, i64 %lane
  %i = load i32, ptr %i.address
  %from = getelementptr float, ptr %in, i32 %i
  %x = load float, ptr %from
  %to = getelementptr float, ptr %out, i32 %i
  store float %x, ptr %to
  ret void
}

; CHECK-LABEL: define void @narrow_index_that_may_wrap
; CHECK:       @llvm.masked.scatter.v4f32
define void @narrow_index_that_may_wrap(ptr %out, i32 %first) {
  %lane = call i32 @skel.lane.i32()
  %i = add i32 %first, %lane
  %to = getelementptr float, ptr %out, i32 %i
  store float 1.0, ptr %to
  ret void
}

; CHECK-LABEL: define void @narrow_index_that_cannot_wrap
; CHECK:       store <4 x float>
define void @narrow_index_that_cannot_wrap(ptr %out, i32 %first) {
  %lane = call i32 @skel.lane.i32()
  %i = add nsw i32 %first, %lane
  %to = getelementptr float, ptr %out, i32 %i
  store float 1.0, ptr %to
  ret void
}

; Lanes' copies are interleaved, so an index that they share reaches one vector.
; CHECK-LABEL: define void @private_array
; CHECK-NOT:   @llvm.masked
; CHECK:       store <4 x i32> {{.*}}, align 16
; CHECK:       %x = load <4 x i32>, {{.*}}, align 16
define void @private_array(ptr %out, i64 %written, i64 %read) {
  %array = alloca [5 x i32]
  %lane = call i32 @skel.lane.i32()
  %into = getelementptr i32, ptr %array, i64 %written
  store i32 %lane, ptr %into
  %from = getelementptr i32, ptr %array, i64 %read
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %out, i32 %lane
  store i32 %x, ptr %to
  ret void
}

declare i32 @skel.lane.i32() memory(none) nounwind willreturn
declare i64 @skel.lane.i64() memory(none) nounwind willreturn
