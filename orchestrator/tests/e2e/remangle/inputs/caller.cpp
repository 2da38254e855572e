// Exits with the line number of the first call that reaches the wrong overload.
using result_type = long long;
using long2 = long __attribute__((ext_vector_type(2)));
using int2 = int __attribute__((ext_vector_type(2)));

result_type identify_overload(char), identify_overload(signed char), identify_overload(long), identify_overload(long long), call_from_library();
result_type identify_overload(_Float16, unsigned long), identify_overload(_Float16, unsigned long long);
result_type identify_overload(long2 *, int2 *, int2 *);
result_type identify_overload(char, long), identify_overload(signed char, long), identify_overload(char, long long);

constexpr bool is_long_64_bit = sizeof(long) == 8, is_char_signed = char(-1) < 0;
static_assert(is_long_64_bit == IS_LONG_64_BIT && is_char_signed == IS_CHAR_SIGNED);

#define CHECK(call, expected) if (call != (expected)) return __LINE__

int main() {
    const signed char minus_one = -1;
    const char all_ones = minus_one;
    long2 long_pair = {1, 2};
    int2 int_pair = {3, 4};
    CHECK(identify_overload(all_ones), is_char_signed ? 999 : 2255);
    CHECK(identify_overload(minus_one), 999);
    CHECK(identify_overload(-5L), is_long_64_bit ? 3995 : 2995);
    CHECK(identify_overload(1LL << 40), 4000 + (1LL << 40));
    CHECK(identify_overload(_Float16(1), 7UL), is_long_64_bit ? 5007 : 6007);
    CHECK(identify_overload(_Float16(1), 7ULL), 5007);
    CHECK(identify_overload(&long_pair, &int_pair, &int_pair), is_long_64_bit ? 7002 : 8002);
    CHECK(identify_overload(all_ones, 1L), (is_char_signed ? 9000 : 11256) + (is_long_64_bit ? 0 : 1000));
    CHECK(identify_overload(minus_one, 1L), is_long_64_bit ? 9000 : 10000);
    CHECK(identify_overload(all_ones, 1LL), is_char_signed ? 9000 : 11256);
    CHECK(call_from_library(), 4999 + (1LL << 40));
    return 0;
}
