#include "runtime/update/target.h"

#include "runtime/update/gaussian.h"

#include <math.h>
#include <string.h>

double view_log_integral(const LinearView *view, const Sums *which, Chain *chain)
{
    const double *sums = sums_evaluate(which, chain);
    return view->whole ? gaussian_log_integral(sums, view->part->population.count,
                                               (Conditioned)chain->values[view->part->conditioned])
                       : *sums;
}

static double score(const BlockTarget *target, Chain *chain, bool moved)
{
    double total = *sums_evaluate(&target->sums, chain);
    for (uint32_t k = 0; k < target->view_count && total > -INFINITY; k++) {
        const LinearView *view = &target->views[k];
        total += view_log_integral(view, moved ? &view->moved : &view->cached, chain);
    }
    return total;
}

static void follow(const BlockTarget *target, Chain *chain)
{
    chain_recompute(chain, target->stored);
    if (target->follower_plates == 0)
        return;
    for (uint32_t k = 0; k < target->follower_plates; k++)
        chain_run(chain, target->restore[k], NULL);
    chain_recompute(chain, target->stored);
}

double target_current(const BlockTarget *target, Chain *chain)
{
    for (uint32_t k = 0; k < target->view_count; k++)
        linear_prepare(target->views[k].part, chain);
    for (uint32_t k = 0; k < target->follower_plates; k++)
        chain_run(chain, target->standardise[k], NULL);
    double jacobian = target->field ? field_standardise(target->field, chain) : 0;
    return jacobian + score(target, chain, false);
}

double target_try(const BlockTarget *target, Chain *chain)
{
    follow(target, chain);
    double jacobian = target->field ? field_follow(target->field, chain) : 0;
    return isnan(jacobian) ? -INFINITY : jacobian + score(target, chain, true);
}

void target_keep(const BlockTarget *target, Chain *chain)
{
    if (target->field)
        field_keep(target->field, chain);
    for (const LinearView *view = target->views; view < target->views + target->view_count; view++)
        for (const CacheCopy *copy = view->copies; copy < view->copies + view->copy_count; copy++)
            memcpy(chain->values + copy->to, chain->values + copy->from, copy->count * sizeof(double));
}

void target_undo(const BlockTarget *target, Chain *chain)
{
    if (target->field)
        field_come_back(target->field, chain);
    follow(target, chain);
}
