; Only AVX-512 masks accesses to bytes. Elsewhere a full mask takes a plain store, and any other a loop.
; REQUIRES: x86_64
; RUN: skel-widen --lanes 32 --cpu x86-64-v4 %s | FileCheck %s --check-prefix=NATIVE
; RUN: skel-widen --lanes 32 --cpu x86-64-v3 %s | FileCheck %s --check-prefix=EXPANDED \
; RUN:   --implicit-check-not='call void @llvm.masked'

; NATIVE:       call void @llvm.masked.store.v32i8
; EXPANDED-DAG: store <32 x i8> {{.*}}, ptr %address
; EXPANDED-DAG: call i{{32|64}} @llvm.cttz
; EXPANDED-DAG: store i8
define void @clear_negative_bytes(ptr %data) {
entry:
  %lane = call i64 @skel.lane.i64()
  %address = getelementptr i8, ptr %data, i64 %lane
  %x = load i8, ptr %address
  %negative = icmp slt i8 %x, 0
  br i1 %negative, label %clear, label %done

clear:
  store i8 0, ptr %address
  br label %done

done:
  ret void
}

; NATIVE-LABEL: define void @remainders
; NATIVE:       fdiv <32 x double>
; NATIVE-NOT:   srem
define void @remainders(ptr %data, i32 %divisor) {
  %lane = call i64 @skel.lane.i64()
  %address = getelementptr i32, ptr %data, i64 %lane
  %x = load i32, ptr %address
  %y = srem i32 %x, %divisor
  store i32 %y, ptr %address
  ret void
}

declare i64 @skel.lane.i64() memory(none) nounwind willreturn
