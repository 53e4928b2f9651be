#include "runtime/update/enumerate.h"

#include <math.h>
#include <string.h>

static double value_of(const Enumeration *spec, size_t choice)
{
    return spec->values ? spec->values[choice] : spec->least + (double)choice;
}

static double *score_in_turn(const Enumeration *spec, Chain *chain)
{
    double *table = chain->values + spec->work;
    for (size_t choice = 0; choice < spec->choices; choice++) {
        for (uint32_t i = 0; i < spec->sums.owners; i++)
            chain->values[spec->slots[i]] = value_of(spec, choice);
        chain_recompute(chain, spec->stored);
        memcpy(table + choice * spec->sums.stride, sums_evaluate(&spec->sums, chain),
               spec->sums.owners * sizeof *table);
    }
    return table;
}

/* Overwrites the log weights. */
static size_t choose(Chain *chain, double *weights, size_t stride, size_t count)
{
    size_t best = 0;
    for (size_t k = 0; k < count; k++) {
        if (isnan(weights[k * stride])) {
            chain->invalid++;
            weights[k * stride] = -INFINITY;
        }
        best = weights[k * stride] > weights[best * stride] ? k : best;
    }
    double greatest = weights[best * stride], total = 0;
    for (size_t k = 0; k < count; k++)
        total += weights[k * stride] = k == best ? 1 : exp(weights[k * stride] - greatest);
    double left = total * rng_uniform(&chain->rng);
    for (size_t k = 0; k < count; k++) {
        left -= weights[k * stride];
        if (left < 0)
            return k;
    }
    return best;
}

void enumerate_update(const void *spec, Chain *chain)
{
    const Enumeration *enumeration = spec;
    const Sums *sums = &enumeration->sums;
    double *table =
        sums->count == enumeration->choices ? sums_evaluate(sums, chain) : score_in_turn(enumeration, chain);
    for (uint32_t i = 0; i < sums->owners; i++)
        chain->values[enumeration->slots[i]] =
            value_of(enumeration, choose(chain, table + i, sums->stride, enumeration->choices));
    chain_recompute(chain, enumeration->stored);
}
