#include "runtime/update/transform_forms.h"

#include "runtime/math/linalg_forms.h"

Expr range_free_expression(ExprPool *pool, Expr lower, Expr upper, Expr x)
{
    if (lower == EXPR_NONE && upper == EXPR_NONE)
        return x;
    return LOG(DIV(lower != EXPR_NONE ? SUB(x, lower) : NUM(1), upper != EXPR_NONE ? SUB(upper, x) : NUM(1)));
}

Expr range_value_expression(ExprPool *pool, Expr lower, Expr upper, Expr z, Expr *log_jacobian)
{
    if (lower == EXPR_NONE && upper == EXPR_NONE)
        return z;
    if (lower == EXPR_NONE || upper == EXPR_NONE) {
        *log_jacobian = expr_binary(pool, upper == EXPR_NONE ? OP_ADD : OP_SUB, *log_jacobian, z);
        return upper == EXPR_NONE ? ADD(lower, EXP(z)) : SUB(upper, EXP(NEG(z)));
    }
    *log_jacobian = ADD(*log_jacobian, SUB(z, MUL(NUM(2), expr_unary(pool, OP_SOFTPLUS, z))));
    return ADD(lower, MUL(SUB(upper, lower), expr_unary(pool, OP_ILOGIT, z)));
}

static Expr simplex_expressions(ExprPool *pool, size_t n, const Expr *z, Expr *values)
{
    for (size_t k = 0; k < n; k++)
        values[k] = k + 1 < n ? EXP(z[k]) : NUM(1);
    Expr total = formula_sum(pool, values, n);
    for (size_t k = 0; k < n; k++)
        values[k] = MUL(values[k], DIV(NUM(1), total));
    return SUB(formula_sum(pool, z, n - 1), MUL(NUM((double)n), LOG(total)));
}

static Expr matrix_expressions(ExprPool *pool, const Transform *transform, const Expr *z, Expr *values)
{
    size_t n = transform->size;
    bool unit = transform->kind == TRANSFORM_CORRELATION;
    Expr root[FORM_LARGEST_MATRIX * FORM_LARGEST_MATRIX], jacobian = NUM(0);
    for (size_t i = 0; i < n; i++) {
        Expr scale = unit ? NUM(0) : *z++, squares = NUM(1), stretch = NUM(1);
        for (size_t j = 0; j < i; j++) {
            Expr up = HALF(EXP(*z++)), down = DIV(NUM(0.25), up);
            root[i + n * j] = SUB(up, down);
            squares = ADD(squares, SQUARE(root[i + n * j]));
            stretch = MUL(stretch, ADD(up, down));
        }
        scale = SUB(scale, HALF(LOG(squares)));
        jacobian = ADD(jacobian, ADD(MUL(NUM(transform_jacobian_power(transform)), scale), LOG(stretch)));
        root[i + n * i] = EXP(scale);
        for (size_t j = 0; j < i; j++)
            root[i + n * j] = MUL(root[i + n * j], root[i + n * i]);
        for (size_t j = 0; j <= i; j++) {
            Expr product = NUM(0);
            for (size_t k = 0; k <= j; k++)
                product = ADD(product, MUL(root[i + n * k], root[j + n * k]));
            values[i + n * j] = values[j + n * i] = unit && i == j ? NUM(1) : product;
        }
    }
    if (transform->kind == TRANSFORM_PRECISION)
        form_inverse(pool, values, values, n);
    return jacobian;
}

Expr transform_expressions(ExprPool *pool, const Transform *transform, const Expr *z, Expr *values)
{
    if (transform->kind == TRANSFORM_SIMPLEX)
        return simplex_expressions(pool, transform->size, z, values);
    if (transform->kind != TRANSFORM_RANGE)
        return matrix_expressions(pool, transform, z, values);
    Range range = transform->range;
    Expr jacobian = NUM(0);
    *values = range_value_expression(pool, isfinite(range.lower) ? NUM(range.lower) : EXPR_NONE,
                                     isfinite(range.upper) ? NUM(range.upper) : EXPR_NONE, *z, &jacobian);
    return jacobian;
}
