/* rng.h: a chain's stream of random numbers, xoshiro256++ (Blackman and Vigna 2021).
 *
 * The state is plain data, so a checkpoint copies it.
 *
 * This folder is the numerical routines, which know nothing of models. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state[4];
} Rng;

/* What a stream is for. Streams that differ in any part of their key are independent. */
typedef enum {
    STREAM_CHAIN,
    STREAM_START,
    STREAM_FORWARD,
    STREAM_DATA,
    STREAM_STUDY,
    STREAM_STRATA,
    STREAM_PENALTY
} StreamUse;

Rng rng_stream(uint64_t seed, StreamUse use, uint64_t index, uint64_t step);

uint64_t rng_bits(Rng *rng);
uint64_t rng_below(Rng *rng, uint64_t bound);
double rng_uniform(Rng *rng); /* never 0 or 1 */
double rng_normal(Rng *rng);
double rng_exponential(Rng *rng);
double rng_gamma(Rng *rng, double shape);      /* rate 1; at least DBL_MIN */
double rng_log_gamma(Rng *rng, double shape);  /* the log of such a draw, exact for tiny shapes too */
double rng_beta(Rng *rng, double a, double b); /* never 0 or 1 */

/* Counts are doubles, of any size. */
double rng_poisson(Rng *rng, double mean);
double rng_binomial(Rng *rng, double probability, double trials);
