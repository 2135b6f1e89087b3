// Counted loops of every type, test and step, for random_loops.c. Each round's index differs from
// the last one's by a small amount, so a loop that does not end soon leaves the buffer.
#define PARAMETERS                                                                                 \
    const int *a, int *out, long long first, long long bound, long long step, long long scale,     \
        long long offset

#define LOOP(name, type, test, by, index)                                                          \
    extern "C" __global__ void name(PARAMETERS) {                                                  \
        int sum = 1;                                                                               \
        for (type k = first; k test(type) bound; k += (type)(by))                                  \
            sum = sum * 3 + a[(type)(index)];                                                      \
        *out = sum;                                                                                \
    }

#define LOOPS(name, type, test, by)                                                                \
    LOOP(name##_unit, type, test, by, k + (type)offset)                                            \
    LOOP(name##_scaled, type, test, step, k *(type)scale + (type)offset)

#define FOR_TYPE(name, type)                                                                       \
    LOOPS(name##_lt, type, <, 1)                                                                   \
    LOOPS(name##_le, type, <=, 1)                                                                  \
    LOOPS(name##_ne, type, !=, 1)                                                                  \
    LOOPS(name##_gt, type, >, -1)                                                                  \
    LOOPS(name##_ge, type, >=, -1)

FOR_TYPE(i16, short)
FOR_TYPE(i32, int)
FOR_TYPE(u32, unsigned)
FOR_TYPE(i64, long long)
FOR_TYPE(u64, unsigned long long)
