#include "kernel/stored.h"

#include "runtime/math/func/array.h"
#include "runtime/math/linalg.h"
#include "runtime/math/linalg_forms.h"

typedef void ArrayForm(ExprPool *pool, Expr *out, const Expr *in, size_t n);

static void log_det_form(ExprPool *pool, Expr *out, const Expr *in, size_t n)
{
    *out = form_log_det(pool, in, n);
}

/* By insertion. */
static void sort_form(ExprPool *pool, Expr *out, const Expr *in, size_t n)
{
    for (size_t k = 0; k < n; k++) {
        out[k] = in[k];
        for (size_t j = k; j > 0; j--) {
            Expr less = expr_binary(pool, OP_MIN, out[j - 1], out[j]);
            out[j] = expr_binary(pool, OP_MAX, out[j - 1], out[j]);
            out[j - 1] = less;
        }
    }
}

static ArrayForm *form_of(const Shape *shape)
{
    static const struct {
        ArrayFunction *apply;
        ArrayForm *form;
        uint32_t largest;
    } forms[] = {{linalg_whiten_covariance, form_whiten_covariance, FORM_LARGEST_MATRIX},
                 {linalg_whiten_precision, form_whiten_precision, FORM_LARGEST_MATRIX},
                 {linalg_inverse, form_inverse, FORM_LARGEST_MATRIX},
                 {array_log_det, log_det_form, FORM_LARGEST_MATRIX},
                 {array_sort, sort_form, FORM_LARGEST_MATRIX}};
    for (size_t k = 0; k < sizeof forms / sizeof *forms; k++)
        if (shape->apply == forms[k].apply && shape->size <= forms[k].largest)
            return forms[k].form;
    return NULL;
}

bool stored_has_expression(const Shape *shape)
{
    return shape->kind == SHAPE_FORMULA || form_of(shape);
}

void stored_expressions(ExprPool *pool, const Shape *shape, const Expr *roots, Expr *outputs)
{
    if (shape->kind == SHAPE_FORMULA)
        *outputs = *roots;
    else
        form_of(shape)(pool, outputs, roots, shape->size);
}
