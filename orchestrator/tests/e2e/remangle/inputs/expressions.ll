; Constant expressions that LLVM 14 still has.

@a = global i8 1
@b = extern_weak global i8
@chosen = global i64 select (i1 icmp eq (i8* @a, i8* @b), i64 3, i64 4)
@negated = global double fneg (double bitcast (i64 ptrtoint (i8* @a to i64) to double))
@element = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (i8* @a to i64) to <2 x i32>), i32 1)
@inserted = global <2 x i32> insertelement (<2 x i32> <i32 1, i32 2>, i32 9, i32 ptrtoint (i8* @a to i32))
@same = global <2 x i32> shufflevector (<2 x i32> bitcast (i64 ptrtoint (i8* @a to i64) to <2 x i32>), <2 x i32> undef, <2 x i32> <i32 1, i32 0>)
@unchecked = global void (i64)* no_cfi @_Z1fl
@_Z6pickedl = ifunc void (i64), void (i64)* ()* @resolver

define void @_Z1fl(i64 %0) {
  ret void
}

define void (i64)* @resolver() {
  ret void (i64)* dso_local_equivalent @_Z1fl
}
