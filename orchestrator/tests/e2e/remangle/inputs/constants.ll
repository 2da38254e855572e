; Value IDs in operands that clang seldom emits. `PTR` is replaced with the LLVM version's byte
; pointer type.

$group = comdat largest

@first = global i8 1
@second = global [4 x i8] c"four"
@distance = global i64 sub (i64 ptrtoint (PTR @first to i64), i64 8)
@pair = global { PTR, i64 } { PTR getelementptr (i8, PTR @first, i64 1), i64 7 }, !note !0
@nested = global [2 x PTR] [PTR @first, PTR getelementptr inbounds (i8, PTR @first, i64 2)]
@_Z5aliasl = alias i64 (i64), FUNCTION @_Z6markedl

declare !note !0 void @_Z7outsidem(i64)
declare i32 @personality(...)
declare i64 @llvm.read_register.i64(metadata)

define linkonce_odr i64 @_Z6markedl(i64 %named) comdat($group) prefix i32 123 prologue i8 144 personality PERSONALITY @personality {
entry:
  %slots = alloca i64, i32 3
  %stack = call i64 @llvm.read_register.i64(metadata !1)
  call void @_Z7outsidem(i64 %stack) [ "tag"(i64 %named) ]
  %sum = add i64 %stack, ptrtoint (PTR @first to i64), !note !2
  ret i64 %sum
}

define <2 x PTR> @"_Z6gr\C3\B6\C3\9Fc"(i8 %0) section "; @_Z6markedl" {
  ret <2 x PTR> <PTR @first, PTR null>
}

!named = !{!0}
!0 = !{FUNCTION @_Z6markedl, i32 5, !"@_Z6markedl"}
!1 = !{!"rsp"}
!2 = distinct !{!2, PTR @first}
