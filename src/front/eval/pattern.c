#include "front/eval/pattern.h"

#include "front/build/emit.h"
#include "front/eval/apply.h"
#include "front/eval/cache.h"
#include "front/eval/eval.h"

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

static void add_source(const Evaluator *ev, Trace *trace, Scalar x)
{
    uint32_t k = find_source(trace, x);
    trace->usable &= k < TRACE_SOURCES && isfinite(x.value);
    if (trace->usable && k == trace->source_count)
        trace->sources[trace->source_count++] = x;
    unsigned kind =
        x.kind == SCALAR_VAR ? SCALAR_VAR | (*slot_flags(ev->build, x.ref) & SLOT_MAY_FAIL) : SCALAR_DATA;
    sign(trace, kind | k << 8);
}

static void add_formula(const Evaluator *ev, Trace *trace, uint32_t node)
{
    const Slot *row = builder_row(ev->build, node);
    sign(trace, SCALAR_INLINED | (uint64_t)builder_node(ev->build, node)->shape << 8);
    for (uint32_t h = 0, count = builder_shape(ev->build, node)->hole_count; h < count && trace->usable;
         h++) {
        bool is_data = slot_state(ev->build, row[h]) <= SLOT_OBSERVED;
        add_source(ev, trace,
                   is_data ? (Scalar){*slot_value(ev->build, row[h]), row[h], SCALAR_DATA}
                           : scalar_var(row[h]));
    }
}

static void add_operand(const Evaluator *ev, Trace *trace, Scalar x)
{
    uint64_t bits = 0;
    switch (x.kind) {
    case SCALAR_EXPR: sign(trace, SCALAR_EXPR); break;
    case SCALAR_INLINED: add_formula(ev, trace, *slot_owner(ev->build, x.ref)); break;
    case SCALAR_LITERAL:
        memcpy(&bits, &x.value, sizeof bits);
        sign(trace, SCALAR_LITERAL);
        sign(trace, bits);
        break;
    default: add_source(ev, trace, x);
    }
}

static Scalar walk(Evaluator *ev, Trace *trace, Term *term);

static Scalar give_up(Trace *trace)
{
    trace->usable = false;
    return NO_SCALAR;
}

static Scalar walk_elementwise(Evaluator *ev, Trace *trace, Term *term)
{
    Scalar *args = scalars_new(ev->build, term->arg_count);
    bool constant = true;
    for (uint32_t k = 0; k < term->arg_count; k++) {
        args[k] = walk(ev, trace, term->args[k]);
        if (!args[k].kind)
            return NO_SCALAR;
        if (k == 0 && term_is(term, FUNCTION_IFELSE) && scalar_is_constant(*args)) {
            sign(trace, (uintptr_t)term | (args->value != 0));
            Scalar chosen =
                isnan(args->value) ? NO_SCALAR : walk(ev, trace, term->args[args->value != 0 ? 1 : 2]);
            return scalar_select(ev->build, *args, chosen, chosen);
        }
        constant &= scalar_is_constant(args[k]);
    }
    if (constant)
        return apply_elementwise(ev, term, args);
    if (term_is(term, FUNCTION_TRUNC) || term_is(term, FUNCTION_DSUM) || term_is(term, FUNCTION_IS_NA))
        return give_up(trace); /* these look further than the signature does */
    sign(trace, (uintptr_t)term);
    for (uint32_t k = 0; k < term->arg_count; k++)
        add_operand(ev, trace, args[k]);
    if (!trace->building)
        return STAND_IN;
    Scalar result = apply_elementwise(ev, term, args);
    return scalar_is_constant(result)
               ? give_up(trace)
               : (Scalar){.ref = scalar_to_expr(ev->build, result), .kind = SCALAR_EXPR};
}

static Scalar walk_call(Evaluator *ev, Trace *trace, Term *term)
{
    Value *values = builder_alloc(ev->build, term->arg_count, sizeof *values);
    for (uint32_t k = 0; k < term->arg_count; k++) {
        values[k] = value_of_scalar(ev->build, walk(ev, trace, term->args[k]));
        if (!values[k].items)
            return NO_SCALAR;
    }
    term->values = values;
    return walk(ev, trace, term->body);
}

static Scalar walk(Evaluator *ev, Trace *trace, Term *term)
{
    if (term->kind == TERM_PARAMETER && term->arg_count == 0)
        return term->call->values[term->index].items[0];
    if (!term->is_arithmetic || term->kind < TERM_FUNCTION) {
        Scalar x = eval_subscript(ev, term);
        return x.kind == SCALAR_EXPR ? give_up(trace) : x;
    }
    const Value *known = term->cache ? cache_find(ev, term) : NULL;
    if (known)
        return known->items[0];
    uint32_t signed_before = trace->word_count;
    Scalar x = term->kind == TERM_USER ? walk_call(ev, trace, term) : walk_elementwise(ev, trace, term);
    if (!scalar_is_constant(x))
        return x;
    trace->word_count = signed_before; /* how a constant came about does not matter */
    return term->cache ? cache_keep(ev, term, value_of_scalar(ev->build, x)).items[0] : x;
}

static bool walk_all(Evaluator *ev, Trace *trace, Scalar own, Term *const *terms, uint32_t count,
                     Scalar *results)
{
    trace->usable = true;
    trace->word_count = trace->source_count = 0;
    if (own.kind)
        add_source(ev, trace, own);
    for (uint32_t k = 0; k < count && trace->usable; k++) {
        results[k] = walk(ev, trace, terms[k]);
        trace->usable &= results[k].kind != SCALAR_FAILED;
        if (trace->usable)
            add_operand(ev, trace, results[k]);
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

static Patterns *patterns_to_try(Evaluator *ev)
{
    Relation *relation = ev->at.relation;
    if (ev->in->without_patterns || ev->in->is_data || relation->instance_count < FEWEST_INSTANCES)
        return NULL;
    if (!relation->patterns)
        relation->patterns = ARENA_NEW(ev->program->arena, Patterns, 1);
    return relation->patterns->credit > -PATIENCE ? relation->patterns : NULL;
}

bool pattern_evaluate(Evaluator *ev, Trace *trace, Scalar own, Term *const *terms, uint32_t count,
                      Scalar *results)
{
    Patterns *patterns = patterns_to_try(ev);
    trace->pattern = NULL;
    trace->building = trace->usable = false;
    if (patterns && walk_all(ev, trace, own, terms, count, results)) {
        if (!own.kind && scalar_is_constant(*results))
            return true;
        const Pattern *pattern = find_pattern(patterns, trace);
        if (pattern && !has_zero_divisor(trace, pattern)) {
            trace->pattern = pattern;
            patterns->credit++;
            return true;
        }
        trace->building = !pattern && patterns->count < PATTERNS_KEPT;
        trace->usable = trace->building && walk_all(ev, trace, own, terms, count, results);
    }
    if (patterns)
        patterns->credit--;
    bool ready = !ev->faulted;
    for (uint32_t k = 0; k < count && !trace->usable && !ev->faulted; k++) {
        results[k] = eval_scalar(ev, terms[k]);
        ready &= results[k].kind != SCALAR_FAILED;
    }
    return ready;
}

void pattern_emit(Evaluator *ev, const Trace *trace, Slot slot)
{
    const Pattern *pattern = trace->pattern;
    Scalar holes[TRACE_SOURCES];
    for (uint32_t h = g_array_index(ev->build->shapes, Shape, pattern->shape).hole_count; h-- > 0;)
        holes[h] = trace->sources[pattern->source_of[h]];
    *slot_owner(ev->build, slot) = emit_holes(ev->build, pattern->shape, holes, slot);
    *slot_flags(ev->build, slot) = pattern->slot_flags;
}

void pattern_learn(Evaluator *ev, const Trace *trace, Slot slot)
{
    const Draft *draft = ev->build->draft;
    if (!trace->usable || slot_state(ev->build, slot) == SLOT_CONSTANT || draft->hole_count > TRACE_SOURCES)
        return;
    Pattern pattern = {.word_count = trace->word_count,
                       .shape = builder_node(ev->build, *slot_owner(ev->build, slot))->shape,
                       .slot_flags = *slot_flags(ev->build, slot)};
    for (uint32_t h = 0; h < draft->hole_count; h++) {
        pattern.source_of[h] = (uint8_t)find_source(trace, scalar_of_expr(ev->build, draft->holes[h]));
        if (pattern.source_of[h] == trace->source_count)
            return;
    }
    for (const Instr *instr = draft->code; instr < draft->code + draft->length; instr++)
        if (instr->op == OP_DIV && draft->code[instr->arg[1]].op == OP_DATA)
            pattern.divisors |= UINT64_C(1) << draft->code[instr->arg[1]].index;
    if (has_zero_divisor(trace, &pattern))
        return;
    pattern.words = arena_copy(ev->program->arena, trace->words, trace->word_count, sizeof *trace->words);
    Patterns *patterns = ev->at.relation->patterns;
    patterns->kept[patterns->count++] = pattern;
}
