; What is the same in every lane stays scalar, and needs no mask.
; RUN: skel-widen --lanes 16 %s | FileCheck %s --implicit-check-not='x i1>' --implicit-check-not=masked

; CHECK-LABEL: define void @weighted_column_sums
; CHECK:       br i1 %empty,
; CHECK:       %row = phi i64
; CHECK-NEXT:  %sum = phi <16 x float>
; CHECK:       %weight = load float,
; CHECK:       %element = load <16 x float>
; CHECK:       %sum.next = fadd <16 x float>
; CHECK:       br i1 %more,
; CHECK:       store <16 x float>
define void @weighted_column_sums(ptr %matrix, ptr %weights, ptr %sums, i64 %rows, i64 %pitch) {
entry:
  %lane = call i64 @skel.lane.i64()
  %empty = icmp eq i64 %rows, 0
  br i1 %empty, label %done, label %loop

loop:
  %row = phi i64 [ 0, %entry ], [ %row.next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %sum.next, %loop ]
  %weight.address = getelementptr float, ptr %weights, i64 %row
  %weight = load float, ptr %weight.address
  %start = mul i64 %row, %pitch
  %index = add i64 %start, %lane
  %element.address = getelementptr float, ptr %matrix, i64 %index
  %element = load float, ptr %element.address
  %term = fmul float %element, %weight
  %sum.next = fadd float %sum, %term
  %row.next = add i64 %row, 1
  %more = icmp ult i64 %row.next, %rows
  br i1 %more, label %loop, label %done

done:
  %total = phi float [ 0.0, %entry ], [ %sum.next, %loop ]
  %total.address = getelementptr float, ptr %sums, i64 %lane
  store float %total, ptr %total.address
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
