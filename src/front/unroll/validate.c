#include "front/unroll/validate.h"

#include "front/build/emit.h"
#include "front/eval/eval.h"
#include "front/eval/fault.h"
#include "front/unroll/layout.h"

#include <string.h>

/* Stand-ins for unknown parameters. Constant ones are at fault only if no choice of these passes. */
static const double TRIALS[] = {0.5, 1, 1e15, -1e15};
enum { TRIAL_BITS = 2 };

/* The last parameters that passed, which the statement's next instance is likely to repeat. */
typedef struct Validation {
    unsigned choice;
    GArray *passed;
} Validation;

static Term *argument(const Evaluator *ev, size_t k)
{
    const Term *call = ev->at.relation->value;
    return call->args[MIN(k, call->arg_count - 1)];
}

static const char *node_name(Evaluator *ev)
{
    const Relation *relation = ev->at.relation;
    return layout_instance_name(ev, relation->first_instance +
                                        (relation->loop ? ev->at.passes[relation->loop->depth] : 0));
}

static bool is_fixed(const Parameters *p, size_t k)
{
    return scalars_are_constant(p->items + parameters_start(p, k),
                                dist_rank_length(p->dist->params[k].rank, p->size));
}

static void fill(const Parameters *p, unsigned unknown, unsigned choice, double *numbers)
{
    const Scalar *item = p->items;
    for (size_t k = 0; k < p->dist->param_count; k++) {
        Rank rank = p->dist->params[k].rank;
        double trial = TRIALS[choice >> TRIAL_BITS * k & (G_N_ELEMENTS(TRIALS) - 1)];
        for (size_t i = 0, length = dist_rank_length(rank, p->size); i < length; i++, item++, numbers++) {
            if (rank == RANK_MATRIX && unknown >> k & 1)
                *numbers = i % (p->size + 1) == 0;
            else
                *numbers = scalar_is_constant(*item) ? item->value : trial * (double)(i + 1);
        }
    }
}

static bool report_parameter(Evaluator *ev, const Parameters *p, size_t k, const char *rule)
{
    Term *term = argument(ev, k);
    const char *name = p->dist->params[k].name, *value = text_of_term(ev, term);
    Scalar x = p->items[parameters_start(p, k)];
    if (term_is(term, FUNCTION_PRECISION_OF_SD) || term_is(term, FUNCTION_PRECISION_OF_VARIANCE)) {
        name = function_get(term->index)->name;
        x = eval(ev, term->args[0]).items[0];
    }
    if (p->dist->params[k].rank == RANK_SCALAR)
        value = text_of_number(ev, x.value);
    fault_note_data(ev,
                    fault(ev, term->ast->span, "the %s of %s is %s, but for %s it %s", name, node_name(ev),
                          value, p->dist->name, rule),
                    term, NULL);
    return false;
}

static Validation *validation_of(Evaluator *ev)
{
    Relation *relation = ev->at.relation;
    if (!relation->validation) {
        relation->validation = ARENA_NEW(ev->program->arena, Validation, 1);
        relation->validation->passed = arena_list(ev->program->arena, sizeof(double));
    }
    return relation->validation;
}

static bool varies_only(unsigned choice, unsigned unknown)
{
    for (; choice; choice >>= TRIAL_BITS, unknown >>= 1)
        if (choice & (G_N_ELEMENTS(TRIALS) - 1) && !(unknown & 1))
            return false;
    return true;
}

/* Fills `numbers` with valid parameters. If it finds none, it reports a constant one that is to blame. */
static bool find_valid(Evaluator *ev, const Parameters *p, unsigned unknown, double *numbers)
{
    Validation *last = validation_of(ev);
    size_t bytes = p->length * sizeof *numbers, which = 0, blamed = 0;
    fill(p, unknown, last->choice, numbers);
    if (bytes == 0 || (last->passed->len == p->length && memcmp(last->passed->data, numbers, bytes) == 0))
        return true;
    const char *rule = p->dist->check(numbers, p->size, &which), *broken = NULL;
    for (unsigned choice = 0; rule && choice >> TRIAL_BITS * p->dist->param_count == 0; choice++) {
        if (!varies_only(choice, unknown))
            continue;
        fill(p, unknown, last->choice = choice, numbers);
        rule = p->dist->check(numbers, p->size, &which);
        if (rule && !broken && !(unknown >> which & 1)) {
            broken = rule;
            blamed = which;
        }
    }
    if (rule)
        return broken && report_parameter(ev, p, blamed, broken);
    memcpy(g_array_set_size(last->passed, p->length)->data, numbers, bytes);
    return true;
}

static bool report_datum(Evaluator *ev, const Random *random, uint32_t k, const char *reason,
                         unsigned parameters)
{
    const Relation *relation = ev->at.relation;
    uint32_t offset = random->slots[k] - relation->symbol->variable.first;
    Diag *diag =
        fault(ev, relation->target->ast->span, "%s is %s, but %s",
              text_of_element(ev, relation->symbol, offset), text_of_number(ev, random->x[k].value), reason);
    fault_note_source(ev, diag, relation->symbol, offset);
    for (size_t p = 0; p < random->p.dist->param_count; p++)
        if (parameters >> p & 1)
            fault_note_data(ev, diag, argument(ev, p), NULL);
    return false;
}

/* The ends of the support, NaN where constants do not fix them. */
static void known_support(const Parameters *p, unsigned unknown, const double *numbers, double *lower,
                          double *upper)
{
    const Dist *dist = p->dist;
    g_autofree double *known =
        unknown & dist->support_params ? g_memdup2(numbers, p->length * sizeof *numbers) : NULL;
    for (size_t k = 0, at = 0; known && k < dist->param_count;
         at += dist_rank_length(dist->params[k++].rank, p->size))
        if (unknown >> k & 1)
            known[at] = NAN;
    dist->support(known ? known : numbers, p->size, lower, upper);
}

static bool check_elements(Evaluator *ev, const Random *random, unsigned unknown, const double *numbers)
{
    const Dist *dist = random->p.dist;
    double lower = 0, upper = 0;
    known_support(&random->p, unknown, numbers, &lower, &upper);
    for (uint32_t k = 0; k < random->count; k++) {
        double x = random->x[k].value;
        if (random->x[k].kind == SCALAR_VAR)
            continue;
        if (!isfinite(x))
            return report_datum(ev, random, k, "an outcome must be a finite number or NA", 0);
        if (dist->discrete && !number_is_whole(x))
            return report_datum(ev, random, k, text_of(ev, "%s needs a whole number", dist->name), 0);
        if (x < lower || x > upper)
            return report_datum(ev, random, k,
                                text_of(ev, "here %s gives no value %s %s", dist->name,
                                        x < lower ? "below" : "above",
                                        text_of_number(ev, x < lower ? lower : upper)),
                                dist->support_params);
    }
    return true;
}

static const char *tie_rule(Tie tie)
{
    switch (tie) {
    case TIE_SIMPLEX: return "; its elements must add up to 1, and be positive unless their alpha is 0";
    case TIE_FIXED_SUM: return "; check the sum of its elements";
    case TIE_COVARIANCE: return "; it must be symmetric and positive definite";
    case TIE_CORRELATION: return "; it must be a correlation matrix";
    default: return "";
    }
}

static bool is_at_end(const Random *random, const double *numbers)
{
    double lower = 0, upper = 0;
    random->p.dist->support(numbers, random->p.size, &lower, &upper);
    return random->x->value == lower || random->x->value == upper;
}

/* With stand-ins, a density of 0 proves something only at an end of the support, or for a constrained array.
 */
static bool check_density(Evaluator *ev, const Random *random, unsigned unknown, const double *numbers)
{
    const Dist *dist = random->p.dist;
    if (random->observed < random->count || unknown & dist->support_params || dist->ignores_value)
        return true;
    if (unknown &&
        (dist->observable || (dist->tie == TIE_NONE && (dist->discrete || !is_at_end(random, numbers)))))
        return true;
    if (unknown && dist->id == DIST_SAMPLE)
        return true;
    double log_density =
        dist->log_density(scalars_numbers(ev->build, random->x, random->count), numbers, random->p.size);
    if (isfinite(log_density))
        return true;
    if (random->count == 1)
        return report_datum(ev, random, 0,
                            text_of(ev, "%s %s", dist->name,
                                    unknown || log_density > 0 ? "has no finite, positive density there"
                                                               : "with these parameters cannot give that"),
                            ~unknown);
    const Relation *relation = ev->at.relation;
    Diag *diag = fault(ev, relation->target->ast->span, "%s cannot give the data's %s%s", dist->name,
                       node_name(ev), tie_rule(dist->tie));
    fault_note_source(ev, diag, relation->symbol, random->slots[0] - relation->symbol->variable.first);
    for (size_t k = 0; k < dist->param_count; k++)
        fault_note_data(ev, diag, argument(ev, k), NULL);
    return false;
}

static bool report_bounds(Evaluator *ev, const char *reason)
{
    const Relation *relation = ev->at.relation;
    Diag *diag = fault(ev, relation->ast->bounds.span, "the bounds of %s %s", node_name(ev), reason);
    Term *bounds[] = {relation->bounds.lower, relation->bounds.upper};
    for (size_t k = 0; k < G_N_ELEMENTS(bounds); k++)
        if (bounds[k])
            fault_note_data(ev, diag, bounds[k], NULL);
    return false;
}

static bool check_bounds(Evaluator *ev, const Random *random, unsigned unknown, const double *numbers)
{
    double lower = scalar_is_constant(random->lower) ? random->lower.value : -INFINITY;
    double upper = scalar_is_constant(random->upper) ? random->upper.value : INFINITY;
    double least = 0, most = 0, x = random->x->value;
    const Dist *dist = random->p.dist;
    known_support(&random->p, unknown, numbers, &least, &most);
    least = MAX(lower, least);
    most = MIN(upper, most);
    bool empty = dist->discrete      ? ceil(least) > floor(most)
                 : random->is_pinned ? least > most
                                     : least >= most;
    if (isnan(lower) || isnan(upper) || empty)
        return report_bounds(ev, text_of(ev, "are %s and %s, which leave %s no value",
                                         text_of_number(ev, lower), text_of_number(ev, upper), dist->name));
    if (random->observed > 0 && (x < lower || x > upper))
        return report_datum(ev, random, 0,
                            text_of(ev, "it is truncated to lie %s %s", x < lower ? "above" : "below",
                                    text_of_number(ev, x < lower ? lower : upper)),
                            0);
    return true;
}

bool validate_random(Evaluator *ev, const Random *random)
{
    const Parameters *p = &random->p;
    unsigned unknown = 0;
    for (size_t k = 0; k < p->dist->param_count; k++)
        unknown |= (unsigned)!is_fixed(p, k) << k;
    double *numbers = builder_alloc(ev->build, p->length, sizeof *numbers);
    if (!find_valid(ev, p, unknown, numbers))
        return !ev->faulted;
    if (random->observed > 0 &&
        (!check_elements(ev, random, unknown, numbers) || !check_density(ev, random, unknown, numbers)))
        return false;
    return random->bounds == BOUNDS_NONE || check_bounds(ev, random, unknown, numbers);
}

typedef enum { SPOIL_NONE, SPOIL_ZERO, SPOIL_INFINITE, SPOIL_NAN } Spoil;

static bool is_continuous_unknown(const Evaluator *ev, const Instr *instr)
{
    if (instr->op != OP_VAR)
        return false;
    const Shape *shape = builder_shape(
        ev->build,
        *slot_owner(ev->build, scalar_of_expr(ev->build, ev->build->draft->holes[instr->index]).ref));
    return shape->dist && !shape->dist->discrete;
}

static Spoil spoil_of(const Evaluator *ev, const Instr *instr, const uint8_t *earlier)
{
    const Draft *draft = ev->build->draft;
    if (instr->op == OP_CONST || instr->op == OP_DATA) {
        double x =
            instr->op == OP_CONST ? instr->value : ev->build->pool->code[draft->holes[instr->index]].value;
        return isnan(x) ? SPOIL_NAN : isinf(x) ? SPOIL_INFINITE : x == 0 ? SPOIL_ZERO : SPOIL_NONE;
    }
    unsigned arity = instr->op == OP_SELECT || instr->op == OP_LOOKUP ? 1 : op_arity(instr->op);
    Spoil a = arity > 0 ? earlier[instr->arg[0]] : SPOIL_NONE,
          b = arity > 1 ? earlier[instr->arg[1]] : SPOIL_NONE;
    Spoil worst = MAX(a, b);
    if (instr->op == OP_MULZ && (a == SPOIL_ZERO || b == SPOIL_ZERO))
        return SPOIL_ZERO;
    if (worst != SPOIL_INFINITE)
        return worst == SPOIL_NAN ? SPOIL_NAN : SPOIL_NONE;
    switch (instr->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_MUL: return SPOIL_INFINITE;
    case OP_MULZ: return is_continuous_unknown(ev, &draft->code[instr->arg[a == worst]]) ? worst : SPOIL_NONE;
    default: return SPOIL_NONE;
    }
}

bool validate_draft(Evaluator *ev, const Random *random)
{
    const Draft *draft = ev->build->draft;
    const Parameters *p = &random->p;
    uint8_t *spoils = builder_alloc(ev->build, draft->length, 1);
    for (uint32_t i = 0; i < draft->length; i++)
        spoils[i] = spoil_of(ev, &draft->code[i], spoils);
    for (size_t k = 0, r = 0; k < p->dist->param_count; k++) {
        for (size_t end = parameters_start(p, k + 1); r < end; r++) {
            Spoil spoil = spoils[draft->roots[random->count + r]];
            if (spoil != SPOIL_NAN && (spoil != SPOIL_INFINITE || scalar_is_constant(p->items[r])))
                continue;
            Term *term = argument(ev, k);
            Diag *diag = fault(ev, term->ast->span, "the %s of %s is %s, whatever the unknowns are",
                               p->dist->params[k].name, node_name(ev),
                               spoil == SPOIL_NAN ? "not a number" : "infinite");
            fault_note_data(ev, diag, term,
                            "look for a division by 0, or the log or root of a number that is not positive");
            return false;
        }
    }
    return true;
}
