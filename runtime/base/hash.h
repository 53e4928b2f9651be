/* hash.h: the one hash function. hash_bytes is also the checksum of docs/run-folder.md, so its values are
 * fixed. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(1)

/* Multiplies by 2^64 over the golden ratio (Knuth, TAOCP 6.4). One to one in both arguments, so a change
 * within any one word is always seen. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash << 29 | hash >> 35;
}

/* Continues `hash`. A piece whose length is no multiple of 8 is padded with zeros. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    const char *next = bytes;
    uint64_t word = 0, last = 0;
    for (; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    if (length == 0)
        return hash;
    memcpy(&last, next, length);
    return hash_word(hash, last);
}

/* For a hash table. One more round brings the last word's high bits down to the low ones. */
static inline uint32_t hash_key(const void *bytes, size_t length)
{
    return (uint32_t)hash_word(hash_bytes(HASH_START, bytes, length), 0);
}

/* For a table of doubles. GLib's own drops the fraction, so close numbers would all collide. */
static inline uint32_t hash_double(const void *number)
{
    double zero_unsigned = *(const double *)number + 0.0;
    return hash_key(&zero_unsigned, sizeof zero_unsigned);
}
