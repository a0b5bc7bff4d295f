; Ends every unit: what hooks.h declares, and the checks that are inlined.
@__lathe_caller = external thread_local(initialexec) global ptr
@__lathe_depth = external thread_local(initialexec) global i32
declare ptr @__lathe_enter(ptr) nounwind
declare void @__lathe_unwind(i32) nounwind
declare void @__lathe_loop_start(ptr) nounwind
declare void @__lathe_loop_next(ptr) nounwind
declare void @__lathe_loop_finish(ptr) nounwind
declare ptr @__lathe_log_start(ptr, ptr, ptr) nounwind
declare void @__lathe_log_full(ptr) nounwind
declare void @__lathe_log_end(ptr) nounwind
declare void @__lathe_read1(ptr, ptr) nounwind
declare void @__lathe_read2(ptr, ptr) nounwind
declare void @__lathe_read4(ptr, ptr) nounwind
declare void @__lathe_read8(ptr, ptr) nounwind
declare void @__lathe_write1(ptr, ptr) nounwind
declare void @__lathe_write2(ptr, ptr) nounwind
declare void @__lathe_write4(ptr, ptr) nounwind
declare void @__lathe_write8(ptr, ptr) nounwind
declare void @__lathe_read(ptr, ptr, i64, i32) nounwind
declare void @__lathe_write(ptr, ptr, i64, i32) nounwind
declare i64 @__lathe_string_size(ptr, i64) nounwind
declare i64 @__lathe_wide_size(ptr, i64) nounwind
declare ptr @__lathe_string_end(ptr) nounwind
declare void @__lathe_refill(ptr, ptr, i64, ptr) nounwind
declare void @__lathe_local(ptr, ptr, i64, i32) nounwind
declare void @__lathe_allocate(ptr, ptr, i64) nounwind
declare void @__lathe_free(ptr, ptr) nounwind
declare void @__lathe_flush() nounwind

define internal ptr @__lathe_enter_again(ptr %call, ptr %function) alwaysinline nounwind {
  %callee.at = getelementptr i8, ptr %call, i64 16
  %callee = load ptr, ptr %callee.at
  %same = icmp eq ptr %callee, %function
  br i1 %same, label %again, label %first, !prof !{!"branch_weights", i32 2000, i32 1}
again:
  %entered.at = getelementptr i8, ptr %call, i64 8
  %entered = load i64, ptr %entered.at
  %more = add i64 %entered, 1
  store i64 %more, ptr %entered.at
  %context.at = getelementptr i8, ptr %call, i64 24
  %context = load ptr, ptr %context.at
  ret ptr %context
first:
  %found = call ptr @__lathe_enter(ptr %function)
  ret ptr %found
}

define internal ptr @__lathe_next_row(ptr %log, ptr %row, i64 %row.bytes, i64 %log.bytes) alwaysinline nounwind {
  %next = getelementptr i8, ptr %row, i64 %row.bytes
  %end = getelementptr i8, ptr %log, i64 %log.bytes
  %is.full = icmp eq ptr %next, %end
  br i1 %is.full, label %full, label %room, !prof !{!"branch_weights", i32 1, i32 100}
room:
  ret ptr %next
full:
  call void @__lathe_log_full(ptr %next)
  ret ptr %log
}

define internal void @__lathe_leave_log(ptr %row.at) alwaysinline nounwind {
  %row = load ptr, ptr %row.at
  %is.closed = icmp eq ptr %row, null
  br i1 %is.closed, label %closed, label %open
open:
  call void @__lathe_log_end(ptr %row)
  store ptr null, ptr %row.at
  br label %closed
closed:
  ret void
}
