#include "runtime/update/chain.h"

static void take_step(Chain *chain, const Step *step)
{
    chain->invalid = 0;
    step->update(step->spec, chain);
    for (uint32_t k = 0; k < step->outdated.count; k++)
        chain->values[step->outdated.slots[k]] = 0;
    if (step->spoils)
        chain->values[step->spoils] = 0;
    if (!chain_is_tuning(chain))
        chain->values[step->invalid] += chain->invalid;
}

static bool is_resting(const Chain *chain, const Step *step)
{
    uint64_t period = step->rest ? (uint64_t)chain->values[step->rest] : 0;
    return period > 0 && chain->sweep % period != 0;
}

void chain_sweep(Chain *chain, const Step *steps, size_t count)
{
    chain->in_inner_round = true;
    for (int round = 0; round < CHAIN_INNER_ROUNDS && !chain_is_tuning(chain); round++)
        for (const Step *step = steps; step < steps + count; step++)
            if (step->repeats)
                take_step(chain, step);
    chain->in_inner_round = false;
    for (const Step *step = steps; step < steps + count; step++)
        if (!is_resting(chain, step))
            take_step(chain, step);
    chain->sweep++;
}
