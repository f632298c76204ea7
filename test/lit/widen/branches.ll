; Branches on which lanes differ become masks.
; RUN: skel-widen --lanes 4 %s | FileCheck %s

; CHECK-LABEL: define void @cheap_arms_are_blended
; CHECK-NOT:   br i1
; CHECK:       %y = select <4 x i1>
; CHECK-NEXT:  store <4 x float> %y
define void @cheap_arms_are_blended(ptr %data) {
entry:
  %lane = call i64 @skel.lane.i64()
  %address = getelementptr float, ptr %data, i64 %lane
  %x = load float, ptr %address
  %negative = fcmp olt float %x, 0.0
  br i1 %negative, label %scale, label %join

scale:
  %scaled = fmul float %x, 0.125
  br label %join

join:
  %y = phi float [ %scaled, %scale ], [ %x, %entry ]
  store float %y, ptr %address
  ret void
}

; CHECK-LABEL: define void @idle_lanes_touch_nothing
; The 64-bit indices are consecutive, so 32 bits can compare them.
; CHECK:       %inside = icmp slt <4 x i32>
; CHECK:       br i1
; CHECK:       %x = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %address, i32 4, <4 x i1> %inside,
; CHECK-NEXT:  [[DIVISOR:%.*]] = select <4 x i1> %inside, <4 x i32> %x, <4 x i32> <i32 1, i32 1, i32 1, i32 1>
; CHECK-NEXT:  %y = udiv <4 x i32> <{{.*}}>, [[DIVISOR]]
; CHECK-NEXT:  call void @llvm.masked.store.v4i32.p0(<4 x i32> %y, ptr %address, i32 4, <4 x i1> %inside)
define void @idle_lanes_touch_nothing(ptr %data, i64 %first, i64 %size) {
entry:
  %lane = call i64 @skel.lane.i64()
  %i = add i64 %first, %lane
  %inside = icmp slt i64 %i, %size
  br i1 %inside, label %work, label %done

work:
  %address = getelementptr i32, ptr %data, i64 %i
  %x = load i32, ptr %address
  %y = udiv i32 1000, %x
  store i32 %y, ptr %address
  br label %done

done:
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
