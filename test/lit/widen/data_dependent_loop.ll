; The Mandelbrot iteration: each lane leaves the loop when its own point escapes.
; RUN: skel-widen --lanes 8 %s | FileCheck %s --implicit-check-not=extractelement

; CHECK-LABEL: define void @mandelbrot
; CHECK:       %cx = load <8 x float>
; CHECK:       %cy = load <8 x float>
; CHECK:     loop:
; The lanes that are still in the loop all have the same count.
; CHECK-DAG:   %n = phi i32
; CHECK-DAG:   %x = phi <8 x float>
; CHECK-DAG:   %y = phi <8 x float>
; CHECK:       %escaped = fcmp ogt <8 x float>
; A lane keeps the count at which it left.
; CHECK:       select <8 x i1> %{{.*}}, <8 x i32> %{{.*}}, <8 x i32>
; CHECK:       br i1 %{{.*}}, label %loop,
; All lanes are back for the store.
; CHECK:       store <8 x i32>
; CHECK-NEXT:  ret void
define void @mandelbrot(ptr %xs, ptr %ys, ptr %counts, i32 %limit) {
entry:
  %lane = call i64 @skel.lane.i64()
  %cx.address = getelementptr float, ptr %xs, i64 %lane
  %cy.address = getelementptr float, ptr %ys, i64 %lane
  %cx = load float, ptr %cx.address
  %cy = load float, ptr %cy.address
  br label %loop

loop:
  %n = phi i32 [ 0, %entry ], [ %n.next, %step ]
  %x = phi float [ 0.0, %entry ], [ %x.next, %step ]
  %y = phi float [ 0.0, %entry ], [ %y.next, %step ]
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %norm = fadd float %xx, %yy
  %escaped = fcmp ogt float %norm, 4.0
  br i1 %escaped, label %done, label %step

step:
  %difference = fsub float %xx, %yy
  %x.next = fadd float %difference, %cx
  %xy = fmul float %x, %y
  %twice = fadd float %xy, %xy
  %y.next = fadd float %twice, %cy
  %n.next = add i32 %n, 1
  %more = icmp slt i32 %n.next, %limit
  br i1 %more, label %loop, label %done

done:
  %count = phi i32 [ %n, %loop ], [ %limit, %step ]
  %count.address = getelementptr i32, ptr %counts, i64 %lane
  store i32 %count, ptr %count.address
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
