// Functions that get cloned. They use every construct that contains an absolute value ID or
// metadata ID.

struct Shape {
    virtual long area(long scale) const;
    virtual ~Shape();
    Shape(long side);
    long side;
};
Shape::Shape(long side) : side(side) {}
Shape::~Shape() {}
long Shape::area(long scale) const { return side * side * scale; }

int table[4] = {2, 3, 5, 7};
int *middle = &table[2];
void call_external(long);
double scale_value(double);

// Inlined elsewhere, so that its debug scopes are stored at module level.
long twice(long value) {
    long sum = 0;
    for (int iteration = 0; iteration < 2; ++iteration) {
        long part = value;
        if (part == 99) goto done;
        sum += part;
    }
done:
    return sum;
}
int twice(int value) { return twice(long{value}) + 1; }
long (*const handlers[])(long) = {twice, nullptr};

namespace detail { int get_offset(int); }
unsigned long add_to_total(unsigned long step) {
    using detail::get_offset;
    struct Local { unsigned long total; };
    static Local state;
    return state.total += step + get_offset(1);
}

// Inlining this produces calls with metadata arguments.
static inline __attribute__((always_inline)) void add(long *__restrict destination, const long *__restrict source) {
    destination[0] += source[0];
    destination[1] += source[1];
}
void accumulate(long *destination, const long *source, unsigned long count) {
    for (unsigned long index = 0; index < count; ++index) add(destination + index, source + index);
}

char classify(char character) {
    switch (character) {
    case 'a': call_external(1); return 'x';
    case 'q': call_external(table[1]); return 'y';
    case 'z': return static_cast<char>(scale_value(character));
    }
    return character;
}
char classify(unsigned char character) {
    char buffer[character + 1];
    call_external(reinterpret_cast<long>(buffer));
    asm volatile("");
    return buffer[character];
}

template <class T> __attribute__((noinline)) T largest(T left, T right) {
    T pair[2] = {left, right};
    call_external(reinterpret_cast<long>(pair));
    return pair[pair[0] < pair[1]];
}
template long largest(long, long);
template int largest(int, int);
inline __attribute__((used)) long compute_recursively(long depth) { return depth ? 3 * compute_recursively(depth / 2) : 1; }

long call_with_catch(long value) {
    try {
        call_external(value);
    } catch (int code) {
        return code;
    }
    return __atomic_fetch_add(middle, 1, __ATOMIC_SEQ_CST);
}

extern "C" int dispatch_computed_goto(int step) {
    static void *const labels[] = {&&even, &&odd};
    goto *labels[step & 1];
even:
    return twice(step);
odd:
    return 1;
}
