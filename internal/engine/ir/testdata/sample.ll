; Mixes the spellings of several clang versions.
%"struct.a pair" = type { i32, double, <{ i8, i32 }> }

@.str = private unnamed_addr constant [5 x i8] c"a\22b\0A\00", align 1
@pairs = dso_local global [4 x %"struct.a pair"] zeroinitializer, align 16
@own = external thread_local global i32
@"sum alias" = alias i32 (i32, ptr), ptr @sum

define dso_local noundef range(i32 0, 9) i32 @sum(i32 noundef %n, ptr noundef byval(%"struct.a pair") align 8 %p) #0 personality ptr @use !dbg !2 {
  %i = alloca i32, align 4
  %kept = alloca i32, align 4
    #dbg_declare(ptr %i, !4, !DIExpression(), !8)
  call void @llvm.dbg.declare(metadata ptr %kept, metadata !5, metadata !DIExpression()), !dbg !8
  store i32 0, ptr %i, align 4, !dbg !8, !tbaa !11
  br label %for.cond

for.cond:                                         ; preds = %for.inc, %0
  %1 = load i32, ptr %i, align 4
  %cmp = icmp samesign slt i32 %1, %n
  br i1 %cmp, label %for.body, label %for.end

for.body:
  %field = load double, ptr getelementptr inbounds nuw ([4 x %"struct.a pair"], ptr @pairs, i64 0, i64 2, i32 1), align 8
  %odd = va_arg ptr %kept, i32
  switch i32 %1, label %for.inc [
    i32 0, label %other
    i32 7, label %for.inc
  ], !dbg !8

other:
  %call = invoke noundef i32 (ptr, ...) @use(ptr noundef nonnull align 4 dereferenceable(4) captures(none) %kept, i32 -3)
          to label %for.inc unwind label %lpad, !dbg !8

for.inc:
  br label %for.cond, !llvm.loop !10

lpad:
  %2 = landingpad { ptr, i32 }
          cleanup
  resume { ptr, i32 } %2

for.end:
  ret i32 0
}

declare i32 @use(ptr, ...)
declare void @llvm.dbg.declare(metadata, metadata, metadata)

attributes #0 = { nounwind "a"="b" }

!1 = !DIFile(filename: "lib/../\C3\A9.c", directory: "/src")
!2 = distinct !DISubprogram(name: "sum<int>", scope: !3, file: !1, line: 2)
!3 = !DINamespace(name: "maths", scope: null)
!4 = !DILocalVariable(name: "i", scope: !2, file: !1, line: 3, type: !6)
!5 = !DILocalVariable(name: "kept", scope: !2, file: !1, line: 3, type: !7)
!6 = !DIDerivedType(tag: DW_TAG_typedef, name: "count", baseType: !7)
!7 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!8 = !DILocation(line: 3, column: 5, scope: !2)
!9 = !DILocation(line: 6, column: 5, scope: !2)
!10 = distinct !{!10, !8, !9, !11}
!11 = !{!"llvm.loop.mustprogress"}
