#include "front/build/sums.h"

#include "front/build/emit.h"
#include "runtime/math/func/array.h"

typedef struct {
    Op op;
    double of_nothing;
    ArrayFunction *apply;
    const char *name;
    uint32_t most_expanded;
} Reducer;

static const Reducer SUM = {OP_ADD, 0, array_sum, "sum", EXPAND_TERMS};
static const Reducer WEIGHTED_SUM = {OP_ADD, 0, array_sum, "sum", WEIGHTED_TERMS};
static const Reducer PRODUCT = {OP_MULZ, 1, array_product, "prod", EXPAND_TERMS};
static const Reducer MINIMUM = {OP_MIN, NAN, array_min, "min", EXPAND_TERMS};
static const Reducer MAXIMUM = {OP_MAX, NAN, array_max, "max", EXPAND_TERMS};

static Scalar combine(Builder *build, const Reducer *reducer, Scalar a, Scalar b)
{
    if (!a.kind)
        return b;
    return reducer->op == OP_MULZ ? scalar_multiply(build, a, b) : scalar_binary(build, reducer->op, a, b);
}

uint32_t sums_count_unknown(const Scalar *items, uint32_t count)
{
    uint32_t unknown = 0;
    for (uint32_t k = 0; k < count; k++)
        unknown += !scalar_is_constant(items[k]);
    return unknown;
}

Scalar sums_array_result(Builder *build, ArrayFunction *apply, const char *name, uint32_t size,
                         const Scalar *in, uint32_t count)
{
    return emit_array_items(build, (ArrayCall){apply, name, size, 1}, in, count)[0];
}

/* The constants are folded into one last term, wherever they stand. */
static Scalar reduce(Builder *build, const Reducer *reducer, const Scalar *items, uint32_t count)
{
    if (count == 0)
        return scalar_literal(reducer->of_nothing);
    items = emit_lightened(build, items, count);
    Scalar constant = NO_SCALAR, result = NO_SCALAR,
           *terms = scalars_new(build, sums_count_unknown(items, count) + 1);
    uint32_t length = 0;
    for (uint32_t k = 0; k < count; k++) {
        if (scalar_is_constant(items[k]))
            constant = combine(build, reducer, constant, items[k]);
        else
            terms[length++] = items[k];
    }
    if (constant.kind)
        terms[length++] = constant;
    if (length > reducer->most_expanded)
        return sums_array_result(build, reducer->apply, reducer->name, length, terms, length);
    for (uint32_t k = 0; k < length; k++)
        result = combine(build, reducer, result, terms[k]);
    return result;
}

Scalar sums_total(Builder *build, const Scalar *items, uint32_t count)
{
    return reduce(build, &SUM, items, count);
}

Scalar sums_dot(Builder *build, const Scalar *a, const Scalar *b, uint32_t count)
{
    a = emit_lightened(build, a, count);
    b = emit_lightened(build, b, count);
    Scalar *products = scalars_new(build, count);
    for (uint32_t k = 0; k < count; k++)
        products[k] = scalar_multiply(build, a[k], b[k]);
    return reduce(build, &WEIGHTED_SUM, products, count);
}

Scalar sums_sparse_dot(Builder *build, const Scalar *a, const Scalar *b, uint32_t count)
{
    Scalar *left = scalars_new(build, 2 * (size_t)count), *right = left + count;
    uint32_t kept = 0;
    for (uint32_t k = 0; k < count; k++) {
        left[kept] = a[k];
        right[kept] = b[k];
        bool is_lost = scalar_is_constant(a[k]) != scalar_is_constant(b[k]) &&
                       (scalar_is_constant(a[k]) ? a : b)[k].value == 0;
        kept += !is_lost;
    }
    return sums_dot(build, left, right, kept);
}

Scalar sums_interval(Builder *build, Scalar x, const Scalar *cuts, uint32_t count)
{
    Scalar *above = scalars_new(build, count);
    for (uint32_t k = 0; k < count; k++)
        above[k] = scalar_binary(build, OP_LT, cuts[k], x);
    return sums_total(build, above, count);
}

static Scalar mean(Builder *build, Value x)
{
    return scalar_binary(build, OP_DIV, sums_total(build, x.items, x.length), scalar_folded(build, x.length));
}

static Scalar standard_deviation(Builder *build, Value x)
{
    if (x.length > EXPAND_TERMS && !scalars_are_constant(x.items, x.length))
        return sums_array_result(build, array_sd, "sd", x.length, x.items, x.length);
    x.items = emit_lightened(build, x.items, x.length);
    Scalar centre = mean(build, x), *squares = scalars_new(build, x.length);
    for (uint32_t k = 0; k < x.length; k++) {
        Scalar gap = scalar_binary(build, OP_SUB, x.items[k], centre);
        squares[k] = scalar_binary(build, OP_MUL, gap, gap);
    }
    Scalar freedom = scalar_folded(build, x.length - 1);
    return scalar_unary(build, OP_SQRT,
                        scalar_binary(build, OP_DIV, sums_total(build, squares, x.length), freedom));
}

Value sums_ranking(Builder *build, ArrayFunction *function, const char *name, Value x)
{
    ArrayCall call = {function, name, x.length, x.length};
    return value_vector(emit_array_items(build, call, x.items, x.length), x.length);
}

static Scalar median(Builder *build, Value x)
{
    const Scalar *sorted = sums_ranking(build, array_sort, "sort", x).items;
    uint32_t middle = x.length / 2;
    return x.length % 2 ? sorted[middle] : mean(build, value_vector(sorted + middle - 1, 2));
}

Scalar sums_summary(Builder *build, FunctionId function, Value x)
{
    switch (function) {
    case FUNCTION_SUM: return sums_total(build, x.items, x.length);
    case FUNCTION_PROD: return reduce(build, &PRODUCT, x.items, x.length);
    case FUNCTION_MIN: return reduce(build, &MINIMUM, x.items, x.length);
    case FUNCTION_MAX: return reduce(build, &MAXIMUM, x.items, x.length);
    case FUNCTION_MEAN: return mean(build, x);
    case FUNCTION_SD: return standard_deviation(build, x);
    default: return median(build, x);
    }
}
