#include "store/checksum.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "run folders hold little-endian numbers");

/* One to one in both arguments, so a change within any one word is always seen. */
static uint64_t add_word(uint64_t sum, const char *bytes, size_t length)
{
    uint64_t word = 0;
    memcpy(&word, bytes, length);
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum << 29 | sum >> 35;
}

uint64_t checksum_add(uint64_t sum, const void *bytes, size_t length)
{
    const char *next = bytes;
    for (; length >= sizeof sum; next += sizeof sum, length -= sizeof sum)
        sum = add_word(sum, next, sizeof sum);
    return length > 0 ? add_word(sum, next, length) : sum;
}
