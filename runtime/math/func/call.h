/* call.h: the scalar functions that have no operation of their own, behind one entry point. */
#pragma once

#include <stdint.h>

enum { CALL_MAX_ARGUMENTS = 6 };

typedef enum {
    CALL_FUNCTION,    /* a row of the function table */
    CALL_LOG_DENSITY, /* the rest take a DistId with scalar parameters: (x, parameters) */
    CALL_CDF,         /* (x, parameters) */
    CALL_QUANTILE,    /* (probability, parameters) */
    CALL_LOG_MASS,    /* (lower, upper, parameters) */
} CallKind;

static inline uint32_t call_code(CallKind kind, uint32_t row)
{
    return (uint32_t)kind << 16 | row;
}

/* NaN for invalid arguments. */
double call_apply(uint32_t code, const double *arguments);

/* As a model would write it: "sin", "pnorm". Returns `buffer` or a constant. */
const char *call_name(uint32_t code, char buffer[static 64]);
