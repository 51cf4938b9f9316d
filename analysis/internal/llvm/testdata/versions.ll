target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"

@mine = dso_local thread_local global [2 x i32] zeroinitializer, align 4, !dbg !0

define dso_local zeroext i1 @f(i32 noundef range(i32 0, 2) %i, ptr captures(none) dead_on_return %unused) #0 !dbg !7 {
entry:
  %i.addr = alloca i32, align 4
  store i32 %i, ptr %i.addr, align 4
  call void @llvm.dbg.declare(metadata ptr %i.addr, metadata !8, metadata !DIExpression()), !dbg !9
  %0 = load i32, ptr getelementptr inbounds nuw (i8, ptr @mine, i64 4), align 4, !dbg !9
  %1 = load i32, ptr %i.addr, align 4, !dbg !9
  %index = zext nneg i32 %1 to i64, !dbg !9
  %slot = getelementptr inbounds nuw [2 x i32], ptr @mine, i64 0, i64 %index, !dbg !9
  store i32 %0, ptr %slot, align 4, !dbg !9
  %less = icmp samesign ult i32 %0, 3, !dbg !9
  ret i1 %less, !dbg !9
}

declare !dbg !7 void @elsewhere()
declare void @llvm.dbg.declare(metadata, metadata, metadata) #1

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "mine", file: !2, line: 1, type: !3)
!2 = !DIFile(filename: "v.c", directory: ".")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 64, elements: !5)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !{!6}
!6 = !DISubrange(count: 2)
!7 = distinct !DISubprogram(name: "f", scope: !2, file: !2, line: 2)
!8 = !DILocalVariable(name: "i", arg: 1, scope: !7, file: !2, line: 2, type: !4)
!9 = !DILocation(line: 3, column: 2, scope: !7, atomGroup: 1, atomRank: 1)
