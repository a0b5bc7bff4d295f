; Ends every unit: what hooks.h declares, and the checks that are inlined.
@__lathe_caller = external thread_local(initialexec) global ptr
@__lathe_depth = external thread_local(initialexec) global i32
declare ptr @__lathe_enter(ptr) nounwind
declare void @__lathe_unwind(i32) nounwind
declare void @__lathe_loop_start(ptr) nounwind
declare void @__lathe_loop_next(ptr) nounwind
declare void @__lathe_loop_finish(ptr) nounwind
declare ptr @__lathe_log_start(ptr, ptr, ptr) nounwind
declare void @__lathe_log_full(ptr, i64) nounwind
declare void @__lathe_log_end(ptr, i64, i32) nounwind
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

define internal i1 @__lathe_is_settled(ptr %site) alwaysinline nounwind {
  %need.at = getelementptr i8, ptr %site, i64 12
  %need = load i32, ptr %need.at
  %is = icmp eq i32 %need, 2
  ret i1 %is
}

define internal void @__lathe_scalar_unless_settled(ptr %hook, ptr %site, ptr %address) alwaysinline nounwind {
  %is.settled = call i1 @__lathe_is_settled(ptr %site)
  br i1 %is.settled, label %done, label %needed, !prof !{!"branch_weights", i32 3, i32 1}
needed:
  call void %hook(ptr %site, ptr %address) nounwind
  br label %done
done:
  ret void
}

define internal void @__lathe_range_unless_settled(ptr %hook, ptr %site, ptr %address, i64 %size, i32 %hint) alwaysinline nounwind {
  %is.settled = call i1 @__lathe_is_settled(ptr %site)
  br i1 %is.settled, label %done, label %needed, !prof !{!"branch_weights", i32 3, i32 1}
needed:
  call void %hook(ptr %site, ptr %address, i64 %size, i32 %hint) nounwind
  br label %done
done:
  ret void
}

define internal i64 @__lathe_make_room(ptr %log, i64 %rows, i64 %most) alwaysinline nounwind {
  %is.full = icmp eq i64 %rows, %most
  br i1 %is.full, label %full, label %room, !prof !{!"branch_weights", i32 1, i32 100}
room:
  ret i64 %rows
full:
  call void @__lathe_log_full(ptr %log, i64 %most)
  ret i64 0
}

define internal void @__lathe_leave_log(ptr %log.at, ptr %rows.at, ptr %tail.at, ptr %head, i64 %bytes) alwaysinline nounwind {
  %log = load ptr, ptr %log.at
  %is.closed = icmp eq ptr %log, null
  br i1 %is.closed, label %closed, label %open
open:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %log, ptr align 8 %head, i64 %bytes, i1 false)
  %rows = load i64, ptr %rows.at
  %tail = load i32, ptr %tail.at
  call void @__lathe_log_end(ptr %log, i64 %rows, i32 %tail)
  store ptr null, ptr %log.at
  br label %closed
closed:
  ret void
}

define internal void @__lathe_pass_mark(ptr %local.at, ptr %ran.at) alwaysinline nounwind {
  %has.run = load i1, ptr %local.at
  br i1 %has.run, label %mark, label %done
mark:
  store i8 1, ptr %ran.at
  store i1 false, ptr %local.at
  br label %done
done:
  ret void
}

@__lathe_paused = external thread_local(initialexec) global i8
@__lathe_fuel = external thread_local(initialexec) global i64
@__lathe_watched = external thread_local(initialexec) global i32
declare i64 @__lathe_consider(ptr, ptr) nounwind
declare void @__lathe_resume(ptr, i64) nounwind
declare void @__lathe_allocate_unseen(ptr, i64) nounwind

define internal i1 @__lathe_is_paused() alwaysinline nounwind {
  %flag = load i8, ptr @__lathe_paused
  %is = icmp ne i8 %flag, 0
  ret i1 %is
}

define internal i1 @__lathe_skips(ptr %site, ptr %context, ptr %left.at, i1 %is.observed) alwaysinline nounwind {
  %fuel = load i64, ptr @__lathe_fuel
  %less = sub i64 %fuel, 1
  store i64 %less, ptr @__lathe_fuel
  %is.empty = icmp slt i64 %less, 0
  %depth = load i32, ptr @__lathe_depth
  %watched = load i32, ptr @__lathe_watched
  %is.shallow = icmp ult i32 %depth, %watched
  %is.watched = and i1 %is.shallow, %is.observed
  %is.due = or i1 %is.empty, %is.watched
  br i1 %is.due, label %ask, label %record, !prof !{!"branch_weights", i32 1, i32 1000}
record:
  ret i1 false
ask:
  %iterations = call i64 @__lathe_consider(ptr %site, ptr %context)
  store i64 %iterations, ptr %left.at
  %skips = icmp ne i64 %iterations, 0
  ret i1 %skips
}

define internal i1 @__lathe_skips_call(ptr %context, i32 %outer) alwaysinline nounwind {
  %left.at = alloca i64
  %depth = load i32, ptr @__lathe_depth
  %recurs = icmp ne i32 %depth, %outer
  br i1 %recurs, label %ask, label %record
record:
  ret i1 false
ask:
  %skips = call i1 @__lathe_skips(ptr %context, ptr %context, ptr %left.at, i1 false)
  ret i1 %skips
}

define internal i1 @__lathe_counts_down(ptr %left.at) alwaysinline nounwind {
  %left = load i64, ptr %left.at
  %less = sub i64 %left, 1
  store i64 %less, ptr %left.at
  %more = icmp ne i64 %less, 0
  ret i1 %more
}

define internal void @__lathe_resume_if_paused(ptr %context, ptr %left.at) alwaysinline nounwind {
  %is.paused = call i1 @__lathe_is_paused()
  br i1 %is.paused, label %paused, label %done, !prof !{!"branch_weights", i32 1, i32 100}
paused:
  %left = load i64, ptr %left.at
  call void @__lathe_resume(ptr %context, i64 %left)
  br label %done
done:
  ret void
}

; A function without a plain copy runs its hooks in a pause too, and its blocks then count as not seen.
define internal void @__lathe_mark_block(ptr %ran.at) alwaysinline nounwind {
  %is.paused = call i1 @__lathe_is_paused()
  %ran = load i8, ptr %ran.at
  %mark = select i1 %is.paused, i8 %ran, i8 1
  store i8 %mark, ptr %ran.at
  ret void
}

; A byte that stands for the file with some name: its FNV-1a hash, in a part of the address space that is never touched.
define internal ptr @__lathe_file_byte(ptr %name) nounwind {
entry:
  %is.null = icmp eq ptr %name, null
  br i1 %is.null, label %done, label %next
next:
  %at = phi ptr [ %name, %entry ], [ %after, %next ]
  %hash = phi i32 [ -2128831035, %entry ], [ %mixed, %next ]
  %char = load i8, ptr %at
  %wide = zext i8 %char to i32
  %added = xor i32 %hash, %wide
  %mixed = mul i32 %added, 16777619
  %after = getelementptr i8, ptr %at, i64 1
  %is.end = icmp eq i8 %char, 0
  br i1 %is.end, label %done, label %next
done:
  %all = phi i32 [ 0, %entry ], [ %mixed, %next ]
  %offset = zext i32 %all to i64
  %address = add i64 %offset, 35184372088832
  %byte = inttoptr i64 %address to ptr
  ret ptr %byte
}
