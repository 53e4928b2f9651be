#include "front/build/reach.h"

static double value_in(const void *build, Slot slot)
{
    return *slot_value(build, slot);
}

static Interval reach_of_leaf(const void *context, Expr leaf)
{
    const Builder *build = context;
    Slot slot = (Slot)build->pool->code[leaf].index;
    if (slot_state(build, slot) != SLOT_UNKNOWN)
        return INTERVAL_ANY;
    uint32_t node = *slot_owner(build, slot);
    return interval_of_support(builder_shape(build, node), builder_row(build, node), value_in, build);
}

Interval reach_of(Builder *build, Scalar x)
{
    return interval_of(build->pool, scalar_to_expr(build, x), reach_of_leaf, build);
}
