#include "front/eval/eval.h"

#include "front/eval/agenda.h"
#include "front/eval/apply.h"
#include "front/eval/cache.h"
#include "front/eval/fault.h"
#include "front/eval/frozen.h"
#include "front/eval/limit.h"
#include "front/eval/pick.h"

static bool has_vector_parameter(const Dist *dist)
{
    for (size_t k = 0; k < dist->param_count; k++)
        if (dist->params[k].rank != RANK_SCALAR)
            return true;
    return dist->rank != RANK_SCALAR;
}

/* min(a, b) of two numbers is pmin(a, b), which is far quicker. */
static void settle_pair(Term *term)
{
    bool is_pair = term->arg_count == 2 && !term->skips_missing;
    if (is_pair && (term_is(term, FUNCTION_MIN) || term_is(term, FUNCTION_MAX)))
        term->index = term->index == FUNCTION_MIN ? FUNCTION_PMIN : FUNCTION_PMAX;
}

static FunctionForm form_of(const Term *term)
{
    if (term->kind == TERM_DENSITY)
        return has_vector_parameter(term->dist) ? FORM_REDUCTION : FORM_ELEMENTWISE;
    if (term->index == FUNCTION_RANK && term->arg_count == 2)
        return FORM_REDUCTION;
    if (term->index == FUNCTION_IS_NA || (term->arg_count == 2 && term->args[1]->kind == TERM_TEXT))
        return FORM_ELEMENTWISE;
    return function_get(term->index)->form;
}

static bool settle_name(Evaluator *ev, Term *term)
{
    Symbol *symbol = term->symbol;
    if (!symbol->given && !agenda_needs_symbol(ev, symbol))
        return false;
    term->scalar = symbol->variable.length == 1;
    return true;
}

static void settle_arithmetic(Term *term)
{
    bool is_call = term->kind == TERM_FUNCTION || term->kind == TERM_DENSITY;
    term->is_arithmetic =
        term->scalar && (is_call ? term->form == FORM_ELEMENTWISE
                                 : term->kind == TERM_USER || (term->call && term->arg_count == 0));
    term->reads_parameter = term->kind == TERM_PARAMETER;
    for (uint32_t k = 0; k <= term->arg_count; k++) {
        const Term *part = k < term->arg_count ? term->args[k] : term->body;
        if (!part)
            break;
        term->is_arithmetic &= part->is_arithmetic || (part->scalar && !part->reads_parameter);
        term->reads_parameter |= part != term->body && part->reads_parameter;
    }
}

bool eval_settle(Evaluator *ev, Term *term)
{
    if (!term || term->settled)
        return true;
    bool ready = true, scalar = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        ready &= eval_settle(ev, term->args[k]);
        scalar &= term->args[k]->scalar;
    }
    if (ready && scalar)
        settle_pair(term);
    if (term->kind == TERM_USER) {
        ready = ready && eval_settle(ev, term->body);
        scalar = term->body->scalar;
    }
    if (term->kind == TERM_PARAMETER && term->arg_count == 0)
        scalar = term->call->args[term->index]->scalar;
    if (term->kind == TERM_FUNCTION || term->kind == TERM_DENSITY) {
        term->form = form_of(term);
        scalar = term->form == FORM_REDUCTION || (term->form == FORM_ELEMENTWISE && scalar);
    }
    term->scalar = scalar && term->kind != TERM_BLANK;
    if (term->kind == TERM_READ && term->arg_count == 0)
        ready &= settle_name(ev, term);
    term->settled = ready;
    if (ready) {
        settle_arithmetic(term);
        frozen_mark(ev, term);
        cache_attach(ev, term);
    }
    return ready;
}

const Value *eval_arguments(Evaluator *ev, const Term *term)
{
    Value *values = builder_alloc(ev->build, term->arg_count, sizeof *values);
    bool ready = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        values[k] = eval(ev, term->args[k]);
        ready &= values[k].items != NULL;
    }
    return ready ? values : NULL;
}

/* Most reads are by counters, from a symbol that is laid out and has nothing wrong with its data. */
static bool is_routine(const Term *term)
{
    return term->kind == TERM_READ && term->symbol->is_sound &&
           term->arg_count == term->symbol->variable.rank;
}

static Scalar read_scalar(Evaluator *ev, Term *term)
{
    bool routine = is_routine(term);
    ArraySource table = {.term = term, .variable = routine ? &term->symbol->variable : NULL};
    Scalar indices[GRAPH_MAX_RANK];
    bool ready = routine || read_open_table(ev, term, &table);
    uint32_t offset = 0, stride = 1;
    for (uint32_t d = 0; d < term->arg_count; d++) {
        indices[d] = eval_subscript(ev, term->args[d]);
        ready &= indices[d].kind != SCALAR_FAILED;
        routine = routine && read_is_inside(indices[d].value, table.variable->dims[d]);
        if (routine) {
            offset += ((uint32_t)indices[d].value - 1) * stride;
            stride *= table.variable->dims[d];
        }
    }
    if (!routine || term->direct || term->held || term->arg_count == 0)
        return ready ? pick_indexed(ev, &table, indices, term->arg_count) : NO_SCALAR;
    term->symbol->rows_used = MAX(term->symbol->rows_used, (uint32_t)indices[0].value);
    return read_slot(ev, term, offset);
}

static bool evaluate_axis(Evaluator *ev, Term *subscript, uint32_t size, Subscripts *axis)
{
    *axis = (Subscripts){.first = 1, .length = size};
    if (!subscript || subscript->kind == TERM_BLANK)
        return true;
    if (term_is(subscript, FUNCTION_RANGE))
        return eval_range(ev, subscript, &axis->first, &axis->length);
    Value value = eval(ev, subscript);
    *axis = (Subscripts){.items = value.items, .length = value.length};
    return value.items != NULL;
}

/* Gives the size of what the subscripts pick out, and their axes; NULL on failure. */
static const Subscripts *evaluate_axes(Evaluator *ev, Term *term, const Variable *variable, Value *size)
{
    *size = (Value){.rank = term->arg_count > 0 ? term->arg_count : variable->rank};
    Subscripts *axes = builder_alloc(ev->build, size->rank, sizeof *axes);
    bool ready = true;
    double length = 1;
    for (uint32_t d = 0; d < size->rank; d++) {
        ready &= evaluate_axis(ev, term->arg_count > 0 ? term->args[d] : NULL, variable->dims[d], &axes[d]);
        length *= axes[d].length;
    }
    if (!ready || !limit_elements(ev, term, length))
        return NULL;
    for (uint32_t d = 0; d < size->rank; d++)
        size->dims[d] = (uint32_t)axes[d].length;
    size->length = (uint32_t)length;
    return axes;
}

static Value read_value(Evaluator *ev, Term *term)
{
    ArraySource table;
    Value value;
    const Subscripts *axes =
        read_open_table(ev, term, &table) ? evaluate_axes(ev, term, table.variable, &value) : NULL;
    if (!axes)
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, value.length);
    value.items = items;
    if (!pick_block(ev, &table, axes, value.rank, items, value.length))
        return NO_VALUE;
    return term->arg_count > 0 ? value_squeeze(value) : value;
}

/* The size of any term; a name's, or that of its rows or columns, needs none of its values. The items only
 * tell success from failure. */
static Value read_size(Evaluator *ev, Term *term)
{
    if (term->kind != TERM_READ)
        return eval(ev, term);
    Symbol *symbol = term->symbol;
    Value size;
    if ((!symbol->given && !agenda_needs_symbol(ev, symbol)) ||
        !read_check_rank(ev, term, &symbol->variable) || !evaluate_axes(ev, term, &symbol->variable, &size))
        return NO_VALUE;
    size.items = scalars_new(ev->build, 0);
    return term->arg_count > 0 ? value_squeeze(size) : size;
}

static Value make_range(Evaluator *ev, Term *term)
{
    double first = 0, length = 0;
    if (!eval_range(ev, term, &first, &length) || !limit_elements(ev, term, length))
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, (size_t)length);
    for (uint32_t k = 0; k < length; k++)
        items[k] = scalar_folded(ev->build, first + k);
    return value_vector(items, (uint32_t)length);
}

static Value dimensions(Evaluator *ev, Term *argument)
{
    Value size = read_size(ev, argument);
    if (!size.items)
        return NO_VALUE;
    Scalar *items = scalars_new(ev->build, GRAPH_MAX_RANK);
    items[0] = scalar_folded(ev->build, 1);
    for (uint32_t d = 0; d < size.rank; d++)
        items[d] = scalar_folded(ev->build, size.dims[d]);
    return value_vector(items, MAX(size.rank, 1));
}

static Scalar reduction(Evaluator *ev, Term *term)
{
    if (term_is(term, FUNCTION_LENGTH) || term_is(term, FUNCTION_NROW) || term_is(term, FUNCTION_NCOL)) {
        Value size = read_size(ev, term->args[0]);
        uint32_t d = term->index == FUNCTION_NCOL, along = d < size.rank ? size.dims[d] : 1;
        return size.items ? scalar_folded(ev->build, term->index == FUNCTION_LENGTH ? size.length : along)
                          : NO_SCALAR;
    }
    /* A factor's levels are known only once it has been computed. */
    if (frozen_applies(ev->in->frozen) && term_is(term, FUNCTION_MAX) && !eval_arguments(ev, term))
        return NO_SCALAR;
    Scalar result = frozen_summary(ev, term);
    const Value *values = result.kind ? NULL : eval_arguments(ev, term);
    if (values)
        frozen_note_summary(ev, term, result = apply_reduction(ev, term, values));
    return result;
}

static Value call_user(Evaluator *ev, Term *term)
{
    term->values = eval_arguments(ev, term);
    return term->values ? eval(ev, term->body) : NO_VALUE;
}

/* The branch that a constant test does not take need not even exist. */
static Scalar choose_branch(Evaluator *ev, Term *term)
{
    Scalar test = eval_scalar(ev, term->args[0]);
    if (!test.kind || (scalar_is_constant(test) && isnan(test.value)))
        return test;
    if (scalar_is_constant(test)) {
        Scalar chosen = eval_scalar(ev, term->args[test.value != 0 ? 1 : 2]);
        return scalar_select(ev->build, test, chosen, chosen);
    }
    Scalar yes = eval_scalar(ev, term->args[1]);
    return scalar_select(ev->build, test, yes, eval_scalar(ev, term->args[2]));
}

static Scalar apply_to_scalars(Evaluator *ev, Term *term)
{
    if (term_is(term, FUNCTION_IFELSE))
        return choose_branch(ev, term);
    Scalar *args = scalars_new(ev->build, term->arg_count);
    bool ready = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        args[k] = eval_scalar(ev, term->args[k]);
        ready &= args[k].kind != SCALAR_FAILED;
    }
    return ready ? apply_elementwise(ev, term, args) : NO_SCALAR;
}

static Scalar first_item(Value value)
{
    return value.items ? value.items[0] : NO_SCALAR;
}

static Scalar compute_anew(Evaluator *ev, Term *term)
{
    switch (term->kind) {
    case TERM_NUMBER:
    case TERM_COUNTER: return eval_subscript(ev, term);
    case TERM_READ: return read_scalar(ev, term);
    case TERM_PARAMETER:
        return term->arg_count ? read_scalar(ev, term) : term->call->values[term->index].items[0];
    case TERM_USER: return first_item(call_user(ev, term));
    case TERM_FUNCTION:
    case TERM_DENSITY: return term->form == FORM_REDUCTION ? reduction(ev, term) : apply_to_scalars(ev, term);
    default: return scalar_literal(0); /* text, which its comparison reads from the tree */
    }
}

static Scalar compute_scalar(Evaluator *ev, Term *term)
{
    Scalar x = term->is_statistic ? frozen_summary(ev, term) : NO_SCALAR;
    x = x.kind ? x : compute_anew(ev, term);
    if (term->is_statistic)
        frozen_note_summary(ev, term, x);
    return x;
}

static Value compute(Evaluator *ev, Term *term)
{
    switch (term->kind) {
    case TERM_READ: return read_value(ev, term);
    case TERM_PARAMETER: return term->arg_count ? read_value(ev, term) : term->call->values[term->index];
    case TERM_USER: return call_user(ev, term);
    case TERM_FUNCTION:
    case TERM_DENSITY: break;
    default: fault(ev, term->ast->span, "a value is missing here"); return NO_VALUE;
    }
    if (term->form == FORM_REDUCTION)
        return value_of_scalar(ev->build, reduction(ev, term));
    if (term_is(term, FUNCTION_RANGE) || term_is(term, FUNCTION_DIM))
        return term->index == FUNCTION_DIM ? dimensions(ev, term->args[0]) : make_range(ev, term);
    const Value *values = eval_arguments(ev, term);
    if (!values)
        return NO_VALUE;
    return (term->form == FORM_ELEMENTWISE ? apply_over_arrays
            : term->form == FORM_ARRAY     ? apply_array
                                           : apply_column)(ev, term, values);
}

Value eval(Evaluator *ev, Term *term)
{
    const Value *known = term->cache ? cache_find(ev, term) : NULL;
    if (known)
        return *known;
    Value value = term->scalar ? value_of_scalar(ev->build, compute_scalar(ev, term)) : compute(ev, term);
    return term->cache ? cache_keep(ev, term, value) : value;
}

Scalar eval_scalar(Evaluator *ev, Term *term)
{
    if (!term->cache && term->scalar)
        return compute_scalar(ev, term);
    Value value = eval(ev, term);
    if (!value.items || value.length == 1)
        return first_item(value);
    fault(ev, term->ast->span, "%s is %s, but one number is needed here", text_of_term(ev, term),
          text_of_value(ev, value));
    return NO_SCALAR;
}

bool eval_range(Evaluator *ev, Term *range, double *first, double *length)
{
    Scalar low = scalar_as_index(ev->build, eval_subscript(ev, range->args[0]));
    Scalar high = scalar_as_index(ev->build, eval_subscript(ev, range->args[1]));
    *first = low.value;
    *length = MAX(0, high.value - low.value + 1);
    return fault_unless_whole(ev, range->args[0], low, "the start of a range") &&
           fault_unless_whole(ev, range->args[1], high, "the end of a range");
}
