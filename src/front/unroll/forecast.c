#include "front/unroll/forecast.h"

#include "front/eval/limit.h"

/* Terms looked at: in all, and for one loop or statement however many others came first. */
enum { EFFORT_IN_ALL = 4 * 1000 * 1000, LEAST_EFFORT = 200, DEEPEST = 100 };

/* A lower bound on a value. Further dimensions count as columns. */
typedef struct {
    double rows, columns;
    bool unknown; /* it is made of unknowns, each element of its own */
} Size;

static const Size NOTHING = {0};
static const Size ONE_NUMBER = {1, 1, false};

typedef struct {
    Evaluator *ev;
    double counters[LIMIT_LOOP_DEPTH + 1]; /* of the pass being looked at */
    double *passes;                        /* for each loop */
    Size *sizes;                           /* for each symbol, as far as they are found */
    double steps;                          /* of the current statement */
    long effort, spare_effort;
    unsigned depth;
} Forecast;

static void begin_item(Forecast *f)
{
    f->spare_effort += f->effort;
    f->effort = MAX(f->spare_effort / 4, LEAST_EFFORT);
    f->spare_effort -= f->effort;
    f->steps = 0;
    f->ev->faulted = false;
}

static bool descend(Forecast *f)
{
    if (f->effort == 0 || f->depth == DEEPEST || f->ev->faulted)
        return false;
    f->effort--;
    f->depth++;
    return true;
}

/* A call of the user's function is its body, and a bare parameter is its argument. NULL for other terms. */
static const Term *stand_in(const Term *term)
{
    if (term->kind == TERM_PARAMETER && term->arg_count == 0)
        return term->call->args[term->index];
    return term->kind == TERM_USER ? term->body : NULL;
}

static double number_of(Forecast *f, const Term *term);

static double number_read(Forecast *f, const Term *read)
{
    const Symbol *symbol = read->symbol;
    if (symbol->given && !symbol->has_formula && !symbol->given->array.fault) {
        bool is_element = read->arg_count == 1 && symbol->variable.rank == 1;
        double index = is_element ? number_of(f, read->args[0]) : symbol->variable.length == 1 ? 1 : NAN;
        bool inside = index >= 1 && index <= symbol->variable.length;
        return inside ? symbol->given->array.values[(size_t)index - 1] : NAN;
    }
    const Relation *only = symbol->relations->len == 1 ? symbol->relations->pdata[0] : NULL;
    bool is_constant = only && !only->is_random && !only->loop && only->target->arg_count == 0;
    return is_constant && read->arg_count == 0 ? number_of(f, only->value) : NAN;
}

static double number_computed(Forecast *f, const Term *call)
{
    const Term *first = call->args[0];
    if (call->index == FUNCTION_LENGTH) {
        bool is_data = first->kind == TERM_READ && first->arg_count == 0 && first->symbol->given;
        return is_data ? (double)first->symbol->variable.length : NAN;
    }
    double a = number_of(f, first), b = call->arg_count == 2 ? number_of(f, call->args[1]) : NAN;
    switch (call->index) {
    case FUNCTION_NEGATE: return -a;
    case FUNCTION_ADD: return a + b;
    case FUNCTION_SUBTRACT: return a - b;
    case FUNCTION_MULTIPLY: return a * b;
    case FUNCTION_DIVIDE: return a / b;
    case FUNCTION_POW: return pow(a, b);
    default: return NAN;
    }
}

/* NaN unless it is plain arithmetic on numbers, counters and data. */
static double number_of(Forecast *f, const Term *term)
{
    if (!descend(f))
        return NAN;
    double number = NAN;
    if (term->kind == TERM_NUMBER)
        number = term->ast->number;
    else if (term->kind == TERM_COUNTER)
        number = f->counters[term->index];
    else if (term->kind == TERM_READ)
        number = number_read(f, term);
    else if (stand_in(term))
        number = number_of(f, stand_in(term));
    else if (term->kind == TERM_FUNCTION && term->arg_count > 0)
        number = number_computed(f, term);
    f->depth--;
    return number;
}

typedef struct {
    double last, length; /* the length is 0 if it is not known */
} Range;

static Range range_of(Forecast *f, const Term *term)
{
    if (!term_is(term, FUNCTION_RANGE))
        return (Range){NAN, 0};
    double first = number_of(f, term->args[0]), last = number_of(f, term->args[1]);
    bool runs = number_is_whole(first) && number_is_whole(last) && first <= last;
    return runs ? (Range){last, last - first + 1} : (Range){NAN, 0};
}

/* Whether it is a + b * (the counter at this depth), with a and b free of that counter. */
static bool is_linear(const Term *term, uint32_t depth)
{
    if (!(term->counters >> depth & 1) || term->kind == TERM_COUNTER)
        return true;
    bool is_sum =
        term_is(term, FUNCTION_ADD) || term_is(term, FUNCTION_SUBTRACT) || term_is(term, FUNCTION_RANGE);
    bool is_scaled = term_is(term, FUNCTION_MULTIPLY) &&
                     !((term->args[0]->counters & term->args[1]->counters) >> depth & 1);
    return (is_sum || is_scaled) && is_linear(term->args[0], depth) && is_linear(term->args[1], depth);
}

/* The mean length of a range that is linear in the counter around it; 0 if it may be empty at either end. */
static double mean_length(Forecast *f, const Loop *loop, Range outer)
{
    double *counter = &f->counters[loop->depth - 1];
    *counter = outer.last;
    double last = range_of(f, loop->range).length;
    *counter = outer.last - outer.length + 1;
    double first = range_of(f, loop->range).length;
    return first > 0 && last > 0 ? (first + last) / 2 : 0;
}

/* The passes of `loop` within the current pass of the loop around depth `from`. */
static double count_passes(Forecast *f, const Loop *loop, uint32_t from)
{
    const Loop *level = loop;
    uint64_t counters_read = 0;
    for (; level->depth > from; level = level->outer)
        counters_read |= level->range->counters;
    Range range = range_of(f, level->range);
    if (level == loop || range.length == 0)
        return range.length;
    if (!(counters_read >> from & 1))
        return range.length * count_passes(f, loop, from + 1);
    double mean = loop->outer == level && is_linear(loop->range, from) ? mean_length(f, loop, range) : 0;
    if (mean > 0)
        return range.length * mean;
    double passes = 0;
    for (long k = 0; (double)k < range.length && f->effort > 0; k++) {
        f->counters[from] = range.last - (double)k;
        passes += count_passes(f, loop, from + 1);
    }
    return passes;
}

/* False if there may be no such pass. */
static bool enter_last_pass(Forecast *f, const Loop *loop)
{
    if (!loop)
        return true;
    if (!enter_last_pass(f, loop->outer))
        return false;
    f->counters[loop->depth] = range_of(f, loop->range).last;
    return !isnan(f->counters[loop->depth]);
}

static double length_of(Size size)
{
    return size.rows * size.columns;
}

static Size size_of(Forecast *f, const Term *term);

static Size size_read(Forecast *f, const Term *read)
{
    const Symbol *symbol = read->symbol;
    Size whole = f->sizes[symbol->index], size = read->arg_count == 0 ? whole : ONE_NUMBER;
    for (uint32_t d = 0; d < read->arg_count; d++) {
        double all = d == 0 ? whole.rows : read->arg_count == 2 ? whole.columns : 0;
        double picked = read->args[d]->kind == TERM_BLANK ? all : length_of(size_of(f, read->args[d]));
        *(size.rows == 1 ? &size.rows : &size.columns) *= picked;
    }
    size.unknown = symbol->has_random && !symbol->has_formula && !symbol->given && !f->ev->in->is_data;
    return size;
}

static Size size_repeated(Forecast *f, const Term *call)
{
    double times = number_of(f, call->args[1]), length = length_of(size_of(f, call->args[0]));
    return (Size){.rows = number_is_whole(times) && times > 0 ? times * length : 0, .columns = 1};
}

static Size size_of_product(Forecast *f, const Term *call)
{
    Size a = size_of(f, call->args[0]), b = size_of(f, call->args[1]);
    f->steps += a.unknown && b.unknown ? length_of(a) * b.columns : 0;
    return (Size){.rows = a.columns > 1 && b.rows > 1 ? a.rows : 0, .columns = b.columns};
}

static Size size_of_call(Forecast *f, const Term *call)
{
    FunctionForm form = function_get(call->index)->form;
    Size widest = NOTHING;
    double total = 0;
    bool unknown = false;
    for (uint32_t k = 0; k < call->arg_count; k++) {
        Size size = size_of(f, call->args[k]);
        widest =
            k == 0 || length_of(widest) == 1 || length_of(size) > MAX(1, length_of(widest)) ? size : widest;
        total += length_of(size);
        unknown |= size.unknown;
    }
    if (term_is(call, FUNCTION_C) || term_is(call, FUNCTION_CBIND))
        return (Size){.rows = total, .columns = 1};
    if (term_is(call, FUNCTION_T))
        return widest.columns > 1 ? (Size){widest.columns, widest.rows, unknown} : widest;
    if (form != FORM_ELEMENTWISE)
        return form == FORM_REDUCTION && !term_is(call, FUNCTION_RANK) ? ONE_NUMBER : NOTHING;
    f->steps += unknown ? length_of(widest) : 0;
    widest.unknown = unknown;
    return widest;
}

static Size size_of_function(Forecast *f, const Term *call)
{
    switch (call->index) {
    case FUNCTION_RANGE: return (Size){.rows = range_of(f, call).length, .columns = 1};
    case FUNCTION_REP: return size_repeated(f, call);
    case FUNCTION_MATRIX_PRODUCT: return size_of_product(f, call);
    case FUNCTION_LENGTH:
    case FUNCTION_NROW:
    case FUNCTION_NCOL: return ONE_NUMBER;
    case FUNCTION_DIM:
    case FUNCTION_IFELSE: return NOTHING; /* these need not evaluate their arguments */
    default: return size_of_call(f, call);
    }
}

static Size size_by_parts(Forecast *f, const Term *term)
{
    for (uint32_t k = 0; k < term->arg_count; k++)
        size_of(f, term->args[k]);
    if (term->kind != TERM_PARAMETER || !stand_in(term))
        return stand_in(term) ? size_of(f, stand_in(term)) : NOTHING;
    double steps = f->steps; /* the call has counted its arguments' */
    f->steps = 0;
    Size size = size_of(f, stand_in(term));
    f->steps = steps;
    return size;
}

/* Checks the term and its parts on the way. */
static Size size_of(Forecast *f, const Term *term)
{
    if (!descend(f))
        return NOTHING;
    Size size = NOTHING;
    switch (term->kind) {
    case TERM_NUMBER:
    case TERM_COUNTER: size = ONE_NUMBER; break;
    case TERM_READ: size = size_read(f, term); break;
    case TERM_FUNCTION: size = size_of_function(f, term); break;
    default: size = size_by_parts(f, term);
    }
    f->depth--;
    return limit_elements(f->ev, term, length_of(size)) && limit_steps(f->ev, term, f->steps) ? size
                                                                                              : NOTHING;
}

static void forecast_loop(Forecast *f, const Loop *loop)
{
    begin_item(f);
    bool may_run = !loop->outer || f->passes[loop->outer->index] > 0;
    double passes = may_run ? count_passes(f, loop, 0) : 0;
    f->passes[loop->index] = limit_passes(f->ev, loop, passes) ? passes : 0;
}

static double passes_of(const Forecast *f, const Relation *relation)
{
    return relation->loop ? f->passes[relation->loop->index] : 1;
}

static bool begin_relation(Forecast *f, const Relation *relation)
{
    begin_item(f);
    return passes_of(f, relation) > 0 && enter_last_pass(f, relation->loop);
}

static Size size_of_array(uint32_t rank, const uint32_t *dims)
{
    Size size = {.rows = rank > 0 ? dims[0] : 1, .columns = 1};
    for (uint32_t d = 1; d < rank; d++)
        size.columns *= dims[d];
    return size;
}

/* Widens `dims` to take in a left side or a declaration. False if that passes the limit. */
static bool widen(Forecast *f, const Symbol *symbol, const Term *target, uint32_t dims[GRAPH_MAX_RANK])
{
    double reach[GRAPH_MAX_RANK];
    for (uint32_t d = 0; d < target->arg_count; d++) {
        const Term *subscript = target->args[d];
        reach[d] = term_is(subscript, FUNCTION_RANGE) ? range_of(f, subscript).last : number_of(f, subscript);
        if (!(reach[d] >= 1))
            return true;
    }
    for (uint32_t d = 0; d < target->arg_count; d++)
        dims[d] = MAX(dims[d], (uint32_t)MIN(reach[d], UINT32_MAX));
    if (!limit_array(f->ev, symbol, target->ast->span, target->arg_count, dims))
        return false;
    f->sizes[symbol->index] = target->arg_count > 0 ? size_of_array(target->arg_count, dims) : NOTHING;
    return true;
}

static void forecast_left_sides(Forecast *f, const Symbol *symbol)
{
    if (symbol->given) {
        bool is_empty = symbol->variable.length == 0;
        f->sizes[symbol->index] =
            is_empty ? NOTHING : size_of_array(symbol->variable.rank, symbol->variable.dims);
        return;
    }
    uint32_t dims[GRAPH_MAX_RANK] = {0};
    begin_item(f);
    bool within = !symbol->declaration || widen(f, symbol, symbol->declaration, dims);
    for (guint k = 0; within && k < symbol->relations->len; k++) {
        const Relation *relation = symbol->relations->pdata[k];
        within = !begin_relation(f, relation) || widen(f, symbol, relation->target, dims);
    }
}

static void forecast_right_side(Forecast *f, const Relation *relation)
{
    if (!begin_relation(f, relation))
        return;
    Size size = size_of(f, relation->value), *known = &f->sizes[relation->symbol->index];
    if (relation->target->arg_count == 0 && length_of(*known) == 0)
        *known = relation->is_random ? ONE_NUMBER : size;
}

static void forecast_totals(Forecast *f)
{
    Evaluator *ev = f->ev;
    double elements = 0, instances = 0;
    begin_item(f);
    for (guint k = 0; k < ev->program->symbols->len; k++) {
        const Symbol *symbol = ev->program->symbols->pdata[k];
        elements += length_of(f->sizes[k]);
        for (guint r = 0; r < symbol->relations->len; r++) {
            const Relation *relation = symbol->relations->pdata[r];
            instances += passes_of(f, relation);
            if (!limit_model(ev, symbol, relation->target->ast->span, MAX(elements, instances)))
                return;
        }
    }
}

bool forecast_within_limits(Evaluator *ev)
{
    Forecast f = {.ev = ev,
                  .passes = ARENA_NEW(ev->program->arena, double, ev->program->loops->len),
                  .sizes = ARENA_NEW(ev->program->arena, Size, ev->program->symbols->len),
                  .spare_effort = EFFORT_IN_ALL};
    for (guint k = 0; k < ev->program->loops->len; k++)
        forecast_loop(&f, ev->program->loops->pdata[k]);
    for (guint k = 0; k < ev->program->symbols->len; k++)
        forecast_left_sides(&f, ev->program->symbols->pdata[k]);
    for (guint k = 0; k < ev->program->relations->len; k++)
        forecast_right_side(&f, ev->program->relations->pdata[k]);
    forecast_totals(&f);
    return !ev->failed;
}
