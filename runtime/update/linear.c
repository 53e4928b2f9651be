#include "runtime/update/linear.h"

#include "runtime/update/gaussian.h"

/* A new anchor costs a pass over the data. It matters while the chain is still travelling. */
enum { SWEEPS_ANCHORED_AFRESH = 40, SWEEPS_AN_ANCHOR = 64 };

void linear_prepare(const LinearPart *part, Chain *chain)
{
    double *values = chain->values;
    if (values[part->fresh] != 0)
        return;
    for (const Anchor *anchor = part->anchors; anchor < part->anchors + part->anchor_count; anchor++)
        for (uint32_t k = 0; k < anchor->from.count; k++)
            values[anchor->to + k] = values[anchor->from.slots[k]];
    for (uint32_t k = 0; k < part->kind_count; k++)
        chain_run(chain, part->refresh[k], NULL);
    values[part->fresh] = 1;
}

static void draw_population(const LinearPart *part, Chain *chain, double relaxation)
{
    const double *sums = sums_evaluate(&part->totals, chain);
    double *conditioned = &chain->values[part->conditioned];
    gaussian_draw(chain, sums, 1, part->population.slots, part->population.count, (Conditioned)*conditioned,
                  relaxation);
    if (chain_is_tuning(chain))
        *conditioned = gaussian_choose_conditioned(sums, part->population.count);
}

void linear_draw(const void *spec, Chain *chain)
{
    const LinearPart *part = spec;
    bool settled = chain->sweep >= SWEEPS_ANCHORED_AFRESH;
    linear_prepare(part, chain);
    if (part->population.count > 0)
        draw_population(part, chain, settled ? part->relaxation : 0);
    if (chain->in_inner_round)
        return;
    for (uint32_t k = 0; k < part->kind_count; k++)
        chain_run(chain, part->draw[k], NULL);
    if (!settled || chain->sweep % SWEEPS_AN_ANCHOR == 0)
        chain->values[part->fresh] = 0;
}

void linear_move_lanes(const void *spec, Chain *chain)
{
    const LaneMoves *moves = spec;
    if (moves->part)
        linear_prepare(moves->part, chain);
    chain->values[moves->gain] = chain_gain(chain);
    chain_run(chain, moves->kernel, &chain->invalid);
}
