/* forest.h: discrete unknowns that are joined in trees, summed out by sum-product (Pearl 1988), and drawn
 * back.
 *
 * Each latent has a table: for each value of its parent and of its own, the product of the factors in which
 * it is the deepest latent. Kernels fill the tables. They are then overwritten with their entries'
 * probabilities, which weigh the factors' slopes to give the slope of the sum. Equal trees are summed once.
 */
#pragma once

#include "runtime/update/sums.h"

#define LATENT_ROOT UINT32_MAX

typedef struct {
    uint32_t parent; /* an earlier latent, or LATENT_ROOT */
    uint32_t parent_choices, choices;
    double least; /* its first value. A count's greater values are not summed */
    Slot table;   /* entry k + choices * j, for its value k and its parent's j, is `stride` times that on */
    uint32_t stride;
    uint32_t belief; /* where its `choices` numbers are in the work space */
} Latent;

typedef struct {
    uint32_t first, count; /* of the latents */
    uint32_t copies;
    const Slot *slots; /* copy by copy */
} LatentTree;

typedef struct {
    const Latent *latents;
    const LatentTree *trees;
    uint32_t latent_count, tree_count, belief_count;
    bool has_counts; /* that may lie beyond their tables */
    Sums tables;     /* their total is the log of what each table was divided by, for each copy */
    Slot work;       /* belief_count slots */
} Forest;

/* An entry below this share of its table's largest is raised to it, unless it is 0. */
static const double FOREST_LEAST_LOG_ENTRY = -400;

/* Whether every latent has one of the values that are summed. */
bool forest_covers(const Forest *forest, const double *values);
/* Returns the log of the sum; NaN if underflow could have spoilt it. */
double forest_sum(const Forest *forest, Chain *chain);
/* Given the last sum. */
void forest_draw(const Forest *forest, Chain *chain);
