#include "graph/pattern.h"

#include "graph/apply.h"
#include "graph/cache.h"
#include "graph/emit.h"
#include "graph/eval.h"

#include <string.h>

enum {
    PATTERNS_KEPT = 16, /* for each statement */
    FEWEST_INSTANCES = 4,
    PATIENCE = 64, /* misses, beyond one for each hit, before a statement stops trying */
};

typedef struct Pattern {
    const uint64_t *words;
    uint32_t word_count, shape;
    uint64_t divisors; /* the holes that are data and divide: see scalar_may_fail */
    uint8_t source_of[TRACE_SOURCES];
    uint8_t slot_flags;
} Pattern;

typedef struct Patterns {
    Pattern kept[PATTERNS_KEPT];
    uint32_t count;
    int64_t credit;
} Patterns;

static const Scalar STAND_IN = {.kind = SCALAR_EXPR};

static void sign(Trace *trace, uint64_t word)
{
    trace->usable &= trace->word_count < TRACE_WORDS;
    if (trace->usable)
        trace->words[trace->word_count++] = word;
}

static bool same_source(Scalar a, Scalar b)
{
    return a.ref == b.ref && a.kind == b.kind;
}

static uint32_t find_source(const Trace *trace, Scalar x)
{
    uint32_t k = 0;
    while (k < trace->source_count && !same_source(trace->sources[k], x))
        k++;
    return k;
}

static void add_source(const Unroller *u, Trace *trace, Scalar x)
{
    uint32_t k = find_source(trace, x);
    trace->usable &= k < TRACE_SOURCES && isfinite(x.value);
    if (trace->usable && k == trace->source_count)
        trace->sources[trace->source_count++] = x;
    unsigned kind = x.kind == SCALAR_VAR ? SCALAR_VAR | (*slot_flags(u, x.ref) & SLOT_MAY_FAIL) : SCALAR_DATA;
    sign(trace, kind | k << 8);
}

static void add_formula(const Unroller *u, Trace *trace, uint32_t node)
{
    const Slot *row = unroller_row(u, node);
    sign(trace, SCALAR_INLINED | (uint64_t)unroller_node(u, node)->shape << 8);
    for (uint32_t h = 0, count = unroller_shape(u, node)->hole_count; h < count && trace->usable; h++) {
        bool is_data = slot_state(u, row[h]) <= SLOT_OBSERVED;
        add_source(u, trace,
                   is_data ? (Scalar){*slot_value(u, row[h]), row[h], SCALAR_DATA} : scalar_var(row[h]));
    }
}

static void add_operand(const Unroller *u, Trace *trace, Scalar x)
{
    uint64_t bits = 0;
    switch (x.kind) {
    case SCALAR_EXPR: sign(trace, SCALAR_EXPR); break;
    case SCALAR_INLINED: add_formula(u, trace, *slot_owner(u, x.ref)); break;
    case SCALAR_LITERAL:
        memcpy(&bits, &x.value, sizeof bits);
        sign(trace, SCALAR_LITERAL);
        sign(trace, bits);
        break;
    default: add_source(u, trace, x);
    }
}

static Scalar walk(Unroller *u, Trace *trace, Term *term);

static Scalar give_up(Trace *trace)
{
    trace->usable = false;
    return NO_SCALAR;
}

static Scalar walk_elementwise(Unroller *u, Trace *trace, Term *term)
{
    Scalar *args = scalars_new(u, term->arg_count);
    bool constant = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        args[k] = walk(u, trace, term->args[k]);
        if (!args[k].kind)
            return NO_SCALAR;
        if (k == 0 && term_is(term, FUNCTION_IFELSE) && scalar_is_constant(*args)) {
            sign(trace, (uintptr_t)term | (args->value != 0));
            Scalar chosen =
                isnan(args->value) ? NO_SCALAR : walk(u, trace, term->args[args->value != 0 ? 1 : 2]);
            return scalar_select(u, *args, chosen, chosen);
        }
        constant &= scalar_is_constant(args[k]);
    }
    if (constant)
        return apply_elementwise(u, term, args);
    if (term_is(term, FUNCTION_TRUNC) || term_is(term, FUNCTION_DSUM) || term_is(term, FUNCTION_IS_NA))
        return give_up(trace); /* these look further than the signature does */
    sign(trace, (uintptr_t)term);
    for (uint32_t k = 0; k < term->arg_count; k++)
        add_operand(u, trace, args[k]);
    if (!trace->building)
        return STAND_IN;
    Scalar result = apply_elementwise(u, term, args);
    return scalar_is_constant(result) ? give_up(trace)
                                      : (Scalar){.ref = scalar_to_expr(u, result), .kind = SCALAR_EXPR};
}

static Scalar walk_call(Unroller *u, Trace *trace, Term *term)
{
    Value *values = unroller_alloc(u, term->arg_count, sizeof *values);
    for (uint32_t k = 0; k < term->arg_count; k++) {
        values[k] = value_of_scalar(u, walk(u, trace, term->args[k]));
        if (!values[k].items)
            return NO_SCALAR;
    }
    term->values = values;
    return walk(u, trace, term->body);
}

static Scalar walk(Unroller *u, Trace *trace, Term *term)
{
    if (term->kind == TERM_PARAMETER && term->arg_count == 0)
        return term->call->values[term->index].items[0];
    if (!term->is_arithmetic || term->kind < TERM_FUNCTION) {
        Scalar x = eval_subscript(u, term);
        return x.kind == SCALAR_EXPR ? give_up(trace) : x;
    }
    const Value *known = term->cache ? cache_find(u, term) : NULL;
    if (known)
        return known->items[0];
    uint32_t signed_before = trace->word_count;
    Scalar x = term->kind == TERM_USER ? walk_call(u, trace, term) : walk_elementwise(u, trace, term);
    if (!scalar_is_constant(x))
        return x;
    trace->word_count = signed_before; /* how a constant came about does not matter */
    return term->cache ? cache_keep(u, term, value_of_scalar(u, x)).items[0] : x;
}

static bool walk_all(Unroller *u, Trace *trace, Scalar own, Term *const *terms, uint32_t count,
                     Scalar *results)
{
    trace->usable = true;
    trace->word_count = trace->source_count = 0;
    if (own.kind)
        add_source(u, trace, own);
    for (uint32_t k = 0; k < count && trace->usable; k++) {
        results[k] = walk(u, trace, terms[k]);
        trace->usable &= results[k].kind != SCALAR_FAILED;
        if (trace->usable)
            add_operand(u, trace, results[k]);
    }
    return trace->usable;
}

static bool has_zero_divisor(const Trace *trace, const Pattern *pattern)
{
    for (uint64_t holes = pattern->divisors; holes; holes &= holes - 1)
        if (trace->sources[pattern->source_of[__builtin_ctzll(holes)]].value == 0)
            return true;
    return false;
}

static const Pattern *find_pattern(const Patterns *patterns, const Trace *trace)
{
    for (const Pattern *pattern = patterns->kept; pattern < patterns->kept + patterns->count; pattern++)
        if (pattern->word_count == trace->word_count &&
            memcmp(pattern->words, trace->words, trace->word_count * sizeof *trace->words) == 0)
            return pattern;
    return NULL;
}

static Patterns *patterns_to_try(Unroller *u)
{
    Relation *relation = u->at.relation;
    if (u->in.without_patterns || u->in.is_data || relation->instance_count < FEWEST_INSTANCES)
        return NULL;
    if (!relation->patterns)
        relation->patterns = ARENA_NEW(u->work, Patterns, 1);
    return relation->patterns->credit > -PATIENCE ? relation->patterns : NULL;
}

bool pattern_evaluate(Unroller *u, Trace *trace, Scalar own, Term *const *terms, uint32_t count,
                      Scalar *results)
{
    Patterns *patterns = patterns_to_try(u);
    trace->pattern = NULL;
    trace->building = trace->usable = false;
    if (patterns && walk_all(u, trace, own, terms, count, results)) {
        if (!own.kind && scalar_is_constant(*results))
            return true;
        const Pattern *pattern = find_pattern(patterns, trace);
        if (pattern && !has_zero_divisor(trace, pattern)) {
            trace->pattern = pattern;
            patterns->credit++;
            return true;
        }
        trace->building = !pattern && patterns->count < PATTERNS_KEPT;
        trace->usable = trace->building && walk_all(u, trace, own, terms, count, results);
    }
    if (patterns)
        patterns->credit--;
    bool ready = !u->faulted;
    for (uint32_t k = 0; k < count && !trace->usable && !u->faulted; k++) {
        results[k] = eval_scalar(u, terms[k]);
        ready &= results[k].kind != SCALAR_FAILED;
    }
    return ready;
}

void pattern_emit(Unroller *u, const Trace *trace, Slot slot)
{
    const Pattern *pattern = trace->pattern;
    Scalar holes[TRACE_SOURCES];
    for (uint32_t h = g_array_index(u->shapes, Shape, pattern->shape).hole_count; h-- > 0;)
        holes[h] = trace->sources[pattern->source_of[h]];
    *slot_owner(u, slot) = emit_holes(u, pattern->shape, holes, slot);
    *slot_flags(u, slot) = pattern->slot_flags;
}

void pattern_learn(Unroller *u, const Trace *trace, Slot slot)
{
    const Draft *draft = u->draft;
    if (!trace->usable || slot_state(u, slot) == SLOT_CONSTANT || draft->hole_count > TRACE_SOURCES)
        return;
    Pattern pattern = {.word_count = trace->word_count,
                       .shape = unroller_node(u, *slot_owner(u, slot))->shape,
                       .slot_flags = *slot_flags(u, slot)};
    for (uint32_t h = 0; h < draft->hole_count; h++) {
        pattern.source_of[h] = (uint8_t)find_source(trace, scalar_of_expr(u, draft->holes[h]));
        if (pattern.source_of[h] == trace->source_count)
            return;
    }
    for (const Instr *instr = draft->code; instr < draft->code + draft->length; instr++)
        if (instr->op == OP_DIV && draft->code[instr->arg[1]].op == OP_DATA)
            pattern.divisors |= UINT64_C(1) << draft->code[instr->arg[1]].index;
    if (has_zero_divisor(trace, &pattern))
        return;
    pattern.words = arena_copy(u->work, trace->words, trace->word_count, sizeof *trace->words);
    Patterns *patterns = u->at.relation->patterns;
    patterns->kept[patterns->count++] = pattern;
}
