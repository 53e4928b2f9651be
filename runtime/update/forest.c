#include "runtime/update/forest.h"

#include "runtime/math/long_product.h"

/* A message this small may owe much to an entry that was raised, and its square does not underflow. */
static const double LEAST_MESSAGE = 1e-140;

bool forest_covers(const Forest *forest, const double *values)
{
    for (const LatentTree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        const Slot *slot = tree->slots;
        for (uint32_t copy = 0; copy < tree->copies; copy++)
            for (const Latent *own = forest->latents + tree->first;
                 own < forest->latents + tree->first + tree->count; own++)
                if (!(values[*slot++] < own->least + own->choices))
                    return false;
    }
    return true;
}

/* The table becomes the latent's probabilities given its parent and all below it. The sizes are arguments so
 * that the commonest can be constants. */
static inline __attribute__((always_inline)) void pass_up(const Latent *own, double *table,
                                                          const double *belief, double *above, size_t rows,
                                                          size_t choices, LongProduct *total)
{
    double greatest = 0;
    for (size_t j = 0; j < rows; j++, table += choices * own->stride) {
        double message = 0;
        for (size_t k = 0; k < choices; k++)
            message += table[k * own->stride] * belief[k];
        double scale = message > 0 ? 1 / message : 0;
        for (size_t k = 0; k < choices; k++)
            table[k * own->stride] *= belief[k] * scale;
        bool possible = message > 0 && above[j] > 0;
        above[j] *= message;
        if (possible && above[j] < LEAST_MESSAGE)
            total->log = NAN;
        greatest = above[j] > greatest ? above[j] : greatest;
    }
    /* Scaling is put off while it can be, since each step would wait for its division. */
    if (greatest > 1e-20 && greatest < 1e20 && own->parent != LATENT_ROOT)
        return;
    long_product_times(total, greatest);
    for (size_t j = 0; j < rows; j++)
        above[j] /= greatest;
}

static inline __attribute__((always_inline)) void pass_down(const Latent *own, double *table, double *belief,
                                                            const double *above, size_t rows, size_t choices)
{
    for (size_t k = 0; k < choices; k++) {
        double sum = 0;
        for (size_t j = 0; j < rows; j++)
            sum += table[(k + j * choices) * own->stride] *= above[j];
        belief[k] = sum;
    }
}

static double sum_tree(const Forest *forest, const LatentTree *tree, double *values)
{
    const Latent *first = forest->latents + tree->first;
    double *beliefs = values + forest->work, copies = tree->copies;
    LongProduct total = {0, 1};
    for (const Latent *own = first + tree->count; own-- > first;) {
        double *above =
            own->parent == LATENT_ROOT ? &(double){1} : beliefs + forest->latents[own->parent].belief;
        if (own->parent_choices == 2 && own->choices == 2)
            pass_up(own, values + own->table, beliefs + own->belief, above, 2, 2, &total);
        else
            pass_up(own, values + own->table, beliefs + own->belief, above, own->parent_choices, own->choices,
                    &total);
    }
    for (const Latent *own = first; own < first + tree->count; own++) {
        const double *above =
            own->parent == LATENT_ROOT ? &copies : beliefs + forest->latents[own->parent].belief;
        if (own->parent_choices == 2 && own->choices == 2)
            pass_down(own, values + own->table, beliefs + own->belief, above, 2, 2);
        else
            pass_down(own, values + own->table, beliefs + own->belief, above, own->parent_choices,
                      own->choices);
    }
    return copies * long_product_log(total);
}

double forest_sum(const Forest *forest, Chain *chain)
{
    double total = forest->tree_count > 0 ? *sums_evaluate(&forest->tables, chain) : 0;
    for (uint32_t k = 0; k < forest->belief_count; k++)
        chain->values[forest->work + k] = 1;
    for (uint32_t t = 0; t < forest->tree_count; t++)
        total += sum_tree(forest, &forest->trees[t], chain->values);
    return total;
}

/* It never picks a weight of 0. */
static uint32_t pick(Rng *rng, const double *weights, size_t stride, uint32_t count)
{
    double total = 0;
    uint32_t last = 0, possible = 0;
    for (uint32_t k = 0; k < count; k++) {
        total += weights[k * stride];
        last = weights[k * stride] > 0 ? k : last;
        possible += weights[k * stride] > 0;
    }
    double left = possible > 1 ? total * rng_uniform(rng) : total;
    uint32_t passed = 0;
    for (uint32_t k = 0; k < last; k++)
        passed += (left -= weights[k * stride]) >= 0;
    return passed;
}

void forest_draw(const Forest *forest, Chain *chain)
{
    double *values = chain->values;
    for (const LatentTree *tree = forest->trees; tree < forest->trees + forest->tree_count; tree++) {
        for (const Slot *slots = tree->slots; slots < tree->slots + (size_t)tree->copies * tree->count;
             slots += tree->count) {
            for (uint32_t k = 0; k < tree->count; k++) {
                const Latent *own = &forest->latents[tree->first + k];
                size_t row = own->parent == LATENT_ROOT ? 0
                                                        : (size_t)(values[slots[own->parent - tree->first]] -
                                                                   forest->latents[own->parent].least);
                values[slots[k]] =
                    own->least + pick(&chain->rng, values + own->table + row * own->choices * own->stride,
                                      own->stride, own->choices);
            }
        }
    }
}
