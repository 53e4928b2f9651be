/* Random columns: one xoshiro256+ stream a lane (Blackman and Vigna 2021), seeded by splitmix64. */
#include "runtime/exec/lanes.h"
#include "runtime/exec/vector.h"

typedef struct {
    Bits word[4];
} Streams;

static Streams streams_seed(uint64_t key, size_t first_lane)
{
    Streams streams;
    for (size_t w = 0; w < 4; w++) {
        Bits z = {0};
        for (size_t l = 0; l < WIDTH; l++)
            z[l] = key + (4 * (first_lane + l) + w + 1) * 0x9E3779B97F4A7C15U;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
        z = (z ^ z >> 27) * 0x94D049BB133111EBU;
        streams.word[w] = z ^ z >> 31;
    }
    return streams;
}

static inline Bits next_bits(Streams *streams)
{
    Bits *s = streams->word, result = s[0] + s[3], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
    return result;
}

/* The top 52 bits, as the middle of one of 2^52 equal parts of (0, 1). */
static inline Vector to_uniform(Bits bits)
{
    return (Vector)(bits >> 12 | 0x3FF0000000000000U) - (1 - 0x1p-53);
}

/* For angles within pi / 4 of 0. */
static inline Vector small_sine(Vector x)
{
    static const double series[] = {
        1.0 / 6227020800, -1.0 / 39916800, 1.0 / 362880, -1.0 / 5040, 1.0 / 120, -1.0 / 6, 1};
    Vector x2 = x * x, sum = vector_all(-1.0 / 1307674368000);
#pragma GCC unroll 7
    for (size_t k = 0; k < sizeof series / sizeof *series; k++)
        sum = MUL_ADD(sum, x2, vector_all(series[k]));
    return x * sum;
}

/* Box and Muller. The angle is twice one within pi / 4 of 0, and a spare bit picks the half circle. */
static inline void normal_pair(Streams *streams, double *first, double *second)
{
    Vector radius = vector_sqrt(-2 * log_of_parts(log_parts(to_uniform(next_bits(streams)))));
    Bits bits = next_bits(streams);
    Vector sine = small_sine((to_uniform(bits) - 0.5) * M_PI_2), square = sine * sine;
    *(Vector *)first = radius * (2 * sine) * vector_sqrt(1 - square);
    *(Vector *)second = (Vector)((Bits)(radius * (1 - 2 * square)) ^ (bits >> 11 << 63));
}

void FOR_WIDTH(lanes_random)(const Program *program, uint64_t key, size_t blocks, double *columns)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Streams streams = streams_seed(key, lane);
        double *column = columns + lane;
        for (uint32_t k = 0; k < program->normal_count; k++, column += CHUNK_LANES)
            for (size_t b = 0; b < blocks; b += 2)
                normal_pair(&streams, column + b * LANES, column + (b + 1) * LANES);
        for (uint32_t k = 0; k < program->uniform_count; k++, column += CHUNK_LANES)
            for (size_t b = 0; b < blocks; b++)
                *(Vector *)(column + b * LANES) = to_uniform(next_bits(&streams));
    }
}
