#include "runtime/update/chain.h"

void chain_sweep(Chain *chain, const Step *steps, size_t count)
{
    for (const Step *step = steps; step < steps + count; step++) {
        chain->invalid = 0;
        step->update(step->spec, chain);
        for (uint32_t k = 0; k < step->outdated.count; k++)
            chain->values[step->outdated.slots[k]] = 0;
        if (!chain_is_tuning(chain))
            chain->values[step->invalid] += chain->invalid;
    }
    chain->sweep++;
}
