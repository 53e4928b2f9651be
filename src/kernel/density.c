#include "kernel/density.h"

#include "runtime/math/dist/form.h"
#include "runtime/math/func/call.h"
#include "runtime/math/linalg.h"
#include "runtime/math/linalg_forms.h"

#include <math.h>

static const double LOG_ROOT_TWO_PI = 0.918938533204672742;

static bool moves(void *moving, Expr e)
{
    return !moving || depends_on(moving, e);
}

static void gaussian(DensityForm *d, const Shape *shape)
{
    ExprPool *pool = d->pool;
    if (shape->dist->gaussian == GAUSSIAN_LOG)
        supported_if(d, LT(NUM(0), *d->x));
    g_autofree GaussianRow *rows = g_new0(GaussianRow, d->n);
    density_gaussian_rows(pool, shape, d->x, rows);
    for (size_t k = 0; k < d->n; k++) {
        /* A weight that is not positive needs no test: its log is NaN or -inf. */
        add(d, SUB(HALF(LOG_OF(rows[k].weight)), NUM(LOG_ROOT_TWO_PI)));
        subtract(d, MUL(HALF(rows[k].weight), SQUARE(rows[k].residual)));
    }
    if (shape->dist->gaussian == GAUSSIAN_LOG)
        subtract(d, LOG(*d->x));
}

/* `first` holds the arguments that come before the parameters. */
static Expr call_with_parameters(ExprPool *pool, const Dist *dist, const Expr *p, CallKind kind,
                                 const Expr *first, size_t count)
{
    Expr arguments[CALL_MAX_ARGUMENTS];
    size_t total = count + dist->param_count;
    for (size_t k = 0; k < total; k++)
        arguments[k] = k < count ? first[k] : p[k - count];
    return expr_call(pool, call_code(kind, dist->id), arguments, total);
}

/* A normal's tail runs in lanes. */
Expr density_log_mass(ExprPool *pool, const Dist *dist, const Expr *parameters, Expr lower, Expr upper)
{
    bool logged = dist->gaussian == GAUSSIAN_LOG, above = expr_is(pool, upper, INFINITY);
    if (!dist->gaussian || !(above || expr_is(pool, lower, -INFINITY) || (logged && expr_is(pool, lower, 0))))
        return call_with_parameters(pool, dist, parameters, CALL_LOG_MASS, (Expr[]){lower, upper}, 2);
    Expr end = above ? lower : upper, place = logged ? LOG(expr_binary(pool, OP_MAX, NUM(0), end)) : end;
    Expr inside = above ? SUB(parameters[0], place) : SUB(place, parameters[0]);
    /* An end at infinity would leave the slope undefined. */
    inside = expr_binary(pool, OP_MIN, NUM(1e100), inside);
    return expr_unary(pool, OP_LOG_PHI, MUL(inside, SQRT(parameters[1])));
}

bool density_has_tied_expression(const Shape *shape)
{
    return shape->dist->tied_form && shape->size <= FORM_LARGEST_MATRIX;
}

bool density_has_expression(const Shape *shape)
{
    const Dist *dist = shape->dist;
    bool scalar = dist->rank == RANK_SCALAR;
    for (size_t k = 0; k < dist->param_count; k++)
        scalar &= dist->params[k].rank == RANK_SCALAR;
    return scalar || dist->form || dist->gaussian;
}

static void apply_bounds(DensityForm *d, const Shape *shape)
{
    ExprPool *pool = d->pool;
    const Expr *bounds = d->x + shape_bounds_root(shape);
    if (!expr_is(pool, bounds[0], -INFINITY))
        supported_if(d, LE(bounds[0], *d->x));
    if (!expr_is(pool, bounds[1], INFINITY))
        supported_if(d, LE(*d->x, bounds[1]));
    if (shape->bounds == BOUNDS_TRUNCATED)
        subtract(d, density_log_mass(pool, shape->dist, d->p, bounds[0], bounds[1]));
}

Expr density_expression(ExprPool *pool, const Shape *shape, const Expr *roots, Depends *moving)
{
    DensityForm d = {.pool = pool,
                     .moves = moves,
                     .context = moving,
                     .x = roots,
                     .p = roots + shape->value_count,
                     .n = shape->size};
    d.sum = NUM(0);
    d.valid = d.supported = NUM(1);
    if (shape->dist->gaussian)
        gaussian(&d, shape);
    else if (shape->dist->form)
        shape->dist->form(&d);
    else if (shape->dist->tied_form)
        shape->dist->tied_form(&d);
    else
        add(&d, call_with_parameters(pool, shape->dist, d.p, CALL_LOG_DENSITY, roots, 1));
    if (shape->bounds != BOUNDS_NONE)
        apply_bounds(&d, shape);
    return SELECT(d.valid, SELECT(d.supported, d.sum, NUM(-INFINITY)), NUM(NAN));
}

/* A count's density as a function must also test that it is whole, so it stays a call. */
static Expr open_call(ExprPool *pool, Expr call)
{
    Instr instr = pool->code[call];
    if (instr.op != OP_CALL || instr.index >> 16 != CALL_LOG_DENSITY)
        return call;
    Shape shape = {
        .kind = SHAPE_RANDOM, .size = 1, .value_count = 1, .dist = dist_get(instr.index & UINT16_MAX)};
    Expr roots[MAX_OPERANDS] = {0};
    instr_operands(pool->code, &instr, roots);
    return shape.dist->discrete || !(shape.dist->form || shape.dist->gaussian)
               ? call
               : density_expression(pool, &shape, roots, NULL);
}

void density_instantiate(ExprPool *pool, const Shape *shape, const Expr *holes, Expr *results)
{
    for (uint32_t i = 0; i < shape->length; i++) {
        Instr instr = shape->code[i];
        for (unsigned k = 0; k < op_arity(instr.op); k++)
            instr.arg[k] = results[instr.arg[k]];
        results[i] = instr.op == OP_DATA || instr.op == OP_VAR ? holes[instr.index]
                                                               : open_call(pool, expr_make(pool, instr));
    }
}

bool density_is_gaussian(const Shape *shape)
{
    return shape->kind == SHAPE_RANDOM && shape->dist->gaussian;
}

bool density_is_location_root(const Shape *shape, uint32_t root)
{
    return density_is_gaussian(shape) && root < 2 * shape->size &&
           (root > 0 || shape->dist->gaussian != GAUSSIAN_LOG);
}

void density_gaussian_rows(ExprPool *pool, const Shape *shape, const Expr *roots, GaussianRow *rows)
{
    const Expr *x = roots, *mean = roots + shape->size;
    if (shape->dist->rank == RANK_SCALAR) {
        *rows = (GaussianRow){roots[2], SUB(*mean, shape->dist->gaussian == GAUSSIAN_LOG ? LOG(*x) : *x)};
        return;
    }
    for (size_t k = 0; k < shape->size; k++) {
        const Expr *whitening = roots + shape_whitening_root(shape) + linalg_packed(k);
        Expr residual = SUB(mean[k], x[k]);
        for (size_t j = 0; j < k; j++)
            residual = ADD(residual, MUL(whitening[j], SUB(mean[j], x[j])));
        rows[k] = (GaussianRow){whitening[k], residual};
    }
}
