#include "front/eval/apply.h"

#include "front/build/emit.h"
#include "front/build/sums.h"
#include "front/eval/fault.h"
#include "front/eval/limit.h"
#include "runtime/math/func/array.h"
#include "runtime/math/linalg.h"

#include <string.h>

Value apply_concatenate(Evaluator *ev, const Term *term, const Value *values)
{
    if (term->arg_count == 1)
        return value_vector(values->items, values->length);
    double length = 0;
    for (uint32_t k = 0; k < term->arg_count; k++)
        length += values[k].length;
    if (!limit_elements(ev, term, length))
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, (size_t)length), *next = items;
    for (uint32_t k = 0; k < term->arg_count; next += values[k++].length)
        memcpy(next, values[k].items, values[k].length * sizeof *next);
    return value_vector(items, (uint32_t)length);
}

bool apply_require_square(Evaluator *ev, const Term *argument, Value value, uint32_t *n)
{
    value = value_squeeze(value);
    *n = value.rank == 0 ? 1 : value.dims[0];
    if (value.rank == 0 || (value.rank == 2 && value.dims[1] == *n && *n > 0))
        return true;
    fault(ev, argument->ast->span, "%s is %s, but a square matrix is needed here", text_of_term(ev, argument),
          text_of_value(ev, value));
    return false;
}

static Value repeat(Evaluator *ev, Term *term, Value x, Value times)
{
    bool each = times.length != 1;
    if (each && times.length != x.length) {
        fault(ev, term->ast->span, "rep needs one count, or one for each of the %u elements, but has %u",
              x.length, times.length);
        return NO_VALUE;
    }
    double length = 0;
    for (uint32_t k = 0; k < times.length; k++) {
        if (!fault_unless_whole(ev, term->args[1], times.items[k], "a number of repeats"))
            return NO_VALUE;
        if (times.items[k].value < 0)
            fault(ev, term->args[1]->ast->span, "a number of repeats cannot be negative");
        length += scalar_as_index(ev->build, times.items[k]).value * (each ? 1 : x.length);
    }
    if (!limit_elements(ev, term, length))
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, (size_t)length), *next = items;
    for (uint32_t k = 0; k < times.length; k++)
        for (uint32_t n = 0, count = each ? 1 : x.length;
             count > 0 && n < scalar_as_index(ev->build, times.items[k]).value; n++, next += count)
            memcpy(next, x.items + k, count * sizeof *next);
    return value_vector(items, (uint32_t)length);
}

/* A vector becomes a column. */
static bool as_matrix(Evaluator *ev, const Term *argument, Value *x)
{
    Value squeezed = x->rank == 2 ? *x : value_squeeze(*x);
    if (squeezed.rank > 2)
        fault(ev, argument->ast->span, "%s is %s, but a vector or matrix is needed here",
              text_of_term(ev, argument), text_of_value(ev, *x));
    *x = squeezed.rank == 2 ? squeezed : value_matrix(x->items, x->length, 1);
    return squeezed.rank <= 2;
}

static Value side_by_side(Evaluator *ev, const Term *term, const Value *values)
{
    uint32_t rows = 0, columns = 0;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        Value x = values[k];
        if (!as_matrix(ev, term->args[k], &x))
            return NO_VALUE;
        if (k > 0 && x.dims[0] != rows) {
            fault(ev, term->args[k]->ast->span, "cbind needs %u rows here, as in %s, but %s is %s", rows,
                  text_of_term(ev, term->args[0]), text_of_term(ev, term->args[k]),
                  text_of_value(ev, values[k]));
            return NO_VALUE;
        }
        rows = x.dims[0];
        columns += x.dims[1];
    }
    const Scalar *items = apply_concatenate(ev, term, values).items;
    return items ? value_matrix(items, rows, columns) : NO_VALUE;
}

static Value transpose(Evaluator *ev, Value x)
{
    Scalar *items = scalars_new(ev->build, x.length);
    for (uint32_t k = 0; k < x.length; k++)
        items[k / x.dims[0] + k % x.dims[0] * x.dims[1]] = x.items[k];
    return value_matrix(items, x.dims[1], x.dims[0]);
}

/* How many products of two unknowns a %*% b has. */
static double count_unknown_products(Value a, Value b)
{
    double count = 0;
    for (size_t k = 0; k < b.dims[0]; k++) {
        double left = 0, right = 0;
        for (size_t row = 0; row < a.dims[0]; row++)
            left += !scalar_is_constant(a.items[k * a.dims[0] + row]);
        for (size_t column = 0; column < b.dims[1]; column++)
            right += !scalar_is_constant(b.items[column * b.dims[0] + k]);
        count += left * right;
    }
    return count;
}

/* A vector is a row or a column, whichever fits; two of one length give their inner product. */
static Value matrix_product(Evaluator *ev, Term *term, const Value *values)
{
    Value a = values[0], b = values[1];
    if (!as_matrix(ev, term->args[0], &a) || !as_matrix(ev, term->args[1], &b))
        return NO_VALUE;
    if (values[0].rank != 2 && a.dims[1] == 1 && a.dims[0] == b.dims[0])
        a = value_matrix(a.items, 1, a.length);
    else if (values[1].rank != 2 && b.dims[1] == 1 && a.dims[1] == 1 &&
             (a.length == 1 || values[0].rank == 2))
        b = value_matrix(b.items, 1, b.length);
    uint32_t rows = a.dims[0], inner = a.dims[1], columns = b.dims[1];
    if (inner != b.dims[0])
        fault(ev, term->ast->span, "%s is %s, and cannot multiply %s, which is %s",
              text_of_term(ev, term->args[0]), text_of_value(ev, values[0]), text_of_term(ev, term->args[1]),
              text_of_value(ev, values[1]));
    if (!limit_elements(ev, term, (double)rows * columns) ||
        !limit_steps(ev, term, count_unknown_products(a, b)))
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, (size_t)rows * columns);
    const Scalar *by_rows = transpose(ev, a).items;
    for (uint32_t k = 0; k < rows * columns; k++) {
        BuilderMark mark = builder_mark(ev->build);
        items[k] = (rows > 1 && columns > 1 ? sums_sparse_dot : sums_dot)(
            ev->build, by_rows + (size_t)(k % rows) * inner, b.items + (size_t)(k / rows) * inner, inner);
        builder_release(ev->build, mark);
        if (!limit_steps(ev, term, 0))
            return NO_VALUE;
    }
    return value_squeeze(value_matrix(items, rows, columns));
}

static Value of_square(Evaluator *ev, Term *term, Value x)
{
    uint32_t n = 0;
    if (!apply_require_square(ev, term->args[0], x, &n))
        return NO_VALUE;
    bool inverts = term->index == FUNCTION_INVERSE;
    ArrayCall call = {inverts ? linalg_inverse : array_eigenvalues, function_get(term->index)->name, n,
                      inverts ? n * n : n};
    const Scalar *items = emit_array_items(ev->build, call, x.items, x.length);
    if (scalar_is_constant(*items) && isnan(items->value) && !number_is_missing(items->value)) {
        fault_note_data(ev,
                        fault(ev, term->ast->span, "%s needs a symmetric%s matrix, and %s is not one",
                              call.name, inverts ? " positive definite" : "",
                              text_of_term(ev, term->args[0])),
                        term->args[0], NULL);
        return NO_VALUE;
    }
    return inverts ? value_matrix(items, n, n) : value_vector(items, n);
}

Value apply_array(Evaluator *ev, Term *term, const Value *values)
{
    Value x = values[0];
    switch (term->index) {
    case FUNCTION_MATRIX_PRODUCT: return matrix_product(ev, term, values);
    case FUNCTION_C: return apply_concatenate(ev, term, values);
    case FUNCTION_CBIND: return side_by_side(ev, term, values);
    case FUNCTION_REP: return repeat(ev, term, x, values[1]);
    case FUNCTION_SORT: return sums_ranking(ev->build, array_sort, "sort", x);
    case FUNCTION_ORDER: return sums_ranking(ev->build, array_order, "order", x);
    case FUNCTION_RANK: return sums_ranking(ev->build, array_rank, "rank", x);
    case FUNCTION_T: return as_matrix(ev, term->args[0], &x) ? transpose(ev, x) : NO_VALUE;
    default: return of_square(ev, term, x);
    }
}
