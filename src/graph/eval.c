#include "graph/eval.h"

#include "graph/apply.h"
#include "graph/cache.h"
#include "graph/fault.h"
#include "graph/read.h"
#include "graph/recall.h"
#include "graph/schedule.h"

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

static bool settle_name(Unroller *u, Term *term)
{
    Symbol *symbol = term->symbol;
    if (!symbol->given && !schedule_needs_symbol(u, symbol))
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

bool eval_settle(Unroller *u, Term *term)
{
    if (!term || term->settled)
        return true;
    bool ready = true, scalar = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        ready &= eval_settle(u, term->args[k]);
        scalar &= term->args[k]->scalar;
    }
    if (ready && scalar)
        settle_pair(term);
    if (term->kind == TERM_USER) {
        ready = ready && eval_settle(u, term->body);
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
        ready &= settle_name(u, term);
    term->settled = ready;
    if (ready) {
        settle_arithmetic(term);
        term->holds_divisor = recall_holds_divisor(u, term);
        term->is_arithmetic &= !term->holds_divisor;
        cache_attach(u, term);
    }
    return ready;
}

const Value *eval_arguments(Unroller *u, const Term *term)
{
    Value *values = unroller_alloc(u, term->arg_count, sizeof *values);
    bool ready = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        values[k] = eval(u, term->args[k]);
        ready &= values[k].items != NULL;
    }
    return ready ? values : NULL;
}

static Value call_user(Unroller *u, Term *term)
{
    term->values = eval_arguments(u, term);
    return term->values ? eval(u, term->body) : NO_VALUE;
}

/* The branch that a constant test does not take need not even exist. */
static Scalar choose_branch(Unroller *u, Term *term)
{
    Scalar test = eval_scalar(u, term->args[0]);
    if (!test.kind || (scalar_is_constant(test) && isnan(test.value)))
        return test;
    if (scalar_is_constant(test)) {
        Scalar chosen = eval_scalar(u, term->args[test.value != 0 ? 1 : 2]);
        return scalar_select(u, test, chosen, chosen);
    }
    Scalar yes = eval_scalar(u, term->args[1]);
    return scalar_select(u, test, yes, eval_scalar(u, term->args[2]));
}

static Scalar apply_to_scalars(Unroller *u, Term *term)
{
    if (term_is(term, FUNCTION_IFELSE))
        return choose_branch(u, term);
    Scalar *args = scalars_new(u, term->arg_count);
    bool ready = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        args[k] = eval_scalar(u, term->args[k]);
        ready &= args[k].kind != SCALAR_FAILED;
    }
    if (ready && term->holds_divisor) {
        Scalar fitted = recall_summary(u, term->args[1]);
        recall_note_summary(u, term->args[1], args[1]);
        args[1] = fitted.kind ? fitted : args[1];
    }
    return ready ? apply_elementwise(u, term, args) : NO_SCALAR;
}

static Scalar first_item(Value value)
{
    return value.items ? value.items[0] : NO_SCALAR;
}

static Scalar compute_scalar(Unroller *u, Term *term)
{
    switch (term->kind) {
    case TERM_NUMBER:
    case TERM_COUNTER: return eval_subscript(u, term);
    case TERM_READ: return read_scalar(u, term);
    case TERM_PARAMETER:
        return term->arg_count ? read_scalar(u, term) : term->call->values[term->index].items[0];
    case TERM_USER: return first_item(call_user(u, term));
    case TERM_FUNCTION:
    case TERM_DENSITY:
        return term->form == FORM_REDUCTION ? apply_reduction(u, term) : apply_to_scalars(u, term);
    default: return scalar_literal(0); /* text, which its comparison reads from the tree */
    }
}

static Value compute(Unroller *u, Term *term)
{
    switch (term->kind) {
    case TERM_READ: return read_value(u, term);
    case TERM_PARAMETER: return term->arg_count ? read_value(u, term) : term->call->values[term->index];
    case TERM_USER: return call_user(u, term);
    case TERM_FUNCTION:
    case TERM_DENSITY: break;
    default: fault(u, term->ast->span, "a value is missing here"); return NO_VALUE;
    }
    switch (term->form) {
    case FORM_ELEMENTWISE: return apply_over_arrays(u, term);
    case FORM_REDUCTION: return value_of_scalar(u, apply_reduction(u, term));
    case FORM_ARRAY: return apply_array(u, term);
    default: return apply_column(u, term);
    }
}

static Value eval_cached(Unroller *u, Term *term)
{
    const Value *known = cache_find(u, term);
    if (known)
        return *known;
    return cache_keep(u, term, term->scalar ? value_of_scalar(u, compute_scalar(u, term)) : compute(u, term));
}

Value eval(Unroller *u, Term *term)
{
    if (term->cache)
        return eval_cached(u, term);
    return term->scalar ? value_of_scalar(u, compute_scalar(u, term)) : compute(u, term);
}

Scalar eval_scalar(Unroller *u, Term *term)
{
    if (!term->cache && term->scalar)
        return compute_scalar(u, term);
    Value value = eval(u, term);
    if (!value.items || value.length == 1)
        return first_item(value);
    fault(u, term->ast->span, "%s is %s, but one number is needed here", text_of_term(u, term),
          text_of_value(u, value));
    return NO_SCALAR;
}

static void report_not_fixed(Unroller *u, Term *term, const char *role)
{
    const char *text =
        text_of(u, "%s must be fixed by the data, but %s is unknown", role, text_of_term(u, term));
    Span span = term->ast->span;
    if (term->kind == TERM_READ && !term->symbol->given)
        fault_note_nearest(u, fault_for_want_of_data(u, span, "%s", text), term->symbol->variable.name);
    else
        fault_for_want_of_data(u, span, "%s", text);
}

bool eval_require_whole(Unroller *u, Term *term, Scalar x, const char *role)
{
    x = scalar_as_index(u, x);
    if (scalar_is_constant(x) && fabs(x.value) <= INT32_MAX && x.value == (int32_t)x.value)
        return true;
    if (!x.kind)
        return false;
    if (!scalar_is_constant(x))
        report_not_fixed(u, term, role);
    else if (term->kind == TERM_NUMBER && !number_is_whole(x.value))
        fault(u, term->ast->span, "%s must be a whole number", role);
    else if (number_is_whole(x.value))
        fault(u, term->ast->span, "%s is %s, past the limit of %d", role, text_of_number(u, x.value),
              INT32_MAX);
    else
        fault_note_data(u,
                        fault(u, term->ast->span, "%s must be a whole number, but %s is %s", role,
                              text_of_term(u, term), text_of_number(u, x.value)),
                        term);
    return false;
}

bool eval_range(Unroller *u, Term *range, double *first, double *length)
{
    Scalar low = scalar_as_index(u, eval_subscript(u, range->args[0]));
    Scalar high = scalar_as_index(u, eval_subscript(u, range->args[1]));
    *first = low.value;
    *length = MAX(0, high.value - low.value + 1);
    return eval_require_whole(u, range->args[0], low, "the start of a range") &&
           eval_require_whole(u, range->args[1], high, "the end of a range");
}
