#include "front/unroll/normal_blocks.h"

#include "graph/disjoint.h"

static bool is_zero(Scalar x)
{
    return scalar_is_constant(x) && x.value == 0;
}

static Random block_of(Evaluator *ev, const Random *whole, const uint32_t *members, uint32_t size)
{
    const Parameters *p = &whole->p;
    Slot *slots = builder_alloc(ev->build, size, sizeof *slots);
    Scalar *items = scalars_new(ev->build, (size_t)size * (size + 1));
    Random block = {.p = {p->dist, items, size * (size + 1), size},
                    .slots = slots,
                    .x = scalars_new(ev->build, size),
                    .count = size};
    for (uint32_t j = 0; j < size; j++) {
        slots[j] = whole->slots[members[j]];
        block.x[j] = whole->x[members[j]];
        items[j] = p->items[members[j]];
        for (uint32_t k = 0; k < size; k++)
            items[size + j + size * k] = p->items[p->size + members[j] + p->size * members[k]];
    }
    if (size == 1) {
        block.p.dist = dist_get(DIST_NORM);
        if (p->dist->params[1].role == PARAM_COVARIANCE)
            items[1] = scalar_binary(ev->build, OP_DIV, scalar_literal(1), items[1]);
    }
    return block;
}

Random *normal_blocks(Evaluator *ev, Random *whole, uint32_t *count)
{
    const Parameters *p = &whole->p;
    *count = 1;
    if (whole->observed > 0 || scalars_are_constant(p->items + p->size, (size_t)p->size * p->size))
        return whole;
    uint32_t *sets = builder_alloc(ev->build, 2 * (size_t)p->size, sizeof *sets), *members = sets + p->size;
    disjoint_reset(sets, p->size);
    for (uint32_t j = 0; j < p->size; j++)
        for (uint32_t i = 0; i < p->size; i++)
            if (!is_zero(p->items[p->size + i + (size_t)j * p->size]))
                disjoint_join(sets, i, j);
    Random *blocks = builder_alloc(ev->build, p->size, sizeof *blocks);
    *count = 0;
    for (uint32_t first = 0; first < p->size; first++) {
        uint32_t size = 0;
        for (uint32_t k = first; sets[first] == first && k < p->size; k++)
            if (disjoint_find(sets, k) == first)
                members[size++] = k;
        if (size > 0)
            blocks[(*count)++] = size == p->size ? *whole : block_of(ev, whole, members, size);
    }
    return blocks;
}
