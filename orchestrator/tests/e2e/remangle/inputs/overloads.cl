// Each overload returns a unique constant plus its argument.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OVERLOAD __attribute__((overloadable)) long
typedef long long2 __attribute__((ext_vector_type(2)));
typedef int int2 __attribute__((ext_vector_type(2)));

OVERLOAD identify_overload(char value) { return 1000L + value; }
OVERLOAD identify_overload(unsigned char value) { return 2000L + value; }
OVERLOAD identify_overload(int value) { return 3000L + value; }
OVERLOAD identify_overload(long value) { return 4000L + value; }
OVERLOAD identify_overload(half unused, unsigned long value) { return 5000L + value; }
OVERLOAD identify_overload(half unused, unsigned int value) { return 6000L + value; }

// These have hidden substitutions, and the second has fewer substitutions when `long` maps to
// `int`.
OVERLOAD identify_overload(private long2 *left, private int2 *middle, private int2 *right) { return 7000L + (*left).y; }
OVERLOAD identify_overload(private int2 *left, private int2 *middle, private int2 *right) { return 8000L + (*left).y; }

OVERLOAD identify_overload(char character, long value) { return 9000L + character + value; }
OVERLOAD identify_overload(char character, int value) { return 10000L + character + value; }
OVERLOAD identify_overload(unsigned char character, long value) { return 11000L + character + value; }
OVERLOAD identify_overload(unsigned char character, int value) { return 12000L + character + value; }

// Inside the library, `long` and `char` keep their OpenCL meaning.
OVERLOAD call_from_library(void) { return identify_overload((char)-1) + identify_overload(1L << 40); }
