#include "front/unroll/schedule.h"

#include "front/bind/bind.h"
#include "front/eval/agenda.h"
#include "front/eval/fault.h"
#include "front/unroll/define.h"
#include "front/unroll/evidence.h"
#include "front/unroll/forecast.h"
#include "front/unroll/layout.h"

enum { CYCLE_SHOWN = 5 };

static Task *task_at(const Unroller *u, guint k)
{
    return &g_array_index(u->agenda->tasks, Task, k);
}

static const char *describe(Unroller *u, Task task, Span *span)
{
    if (task.kind == TASK_INSTANCE) {
        *span = evaluator_relation(u->eval, task.number)->target->ast->span;
        return layout_instance_name(u->eval, task.number);
    }
    if (task.kind == TASK_LOOP) {
        const Loop *loop = u->program->loops->pdata[task.number];
        *span = loop->range->ast->span;
        return text_of(u->eval, "the range of %s", loop->ast->target->name);
    }
    const Symbol *symbol = u->program->symbols->pdata[task.number];
    const Term *place =
        symbol->relations->len ? ((Relation *)symbol->relations->pdata[0])->target : symbol->declaration;
    *span = place->ast->span;
    return place->arg_count == 0 ? symbol->variable.name
                                 : text_of(u->eval, "the size of %s", symbol->variable.name);
}

/* As in `for (i in 1:length(y)) { y[i] ~ ... }` with no y in the data. */
static bool report_unsized(Unroller *u, const GArray *cycle)
{
    Symbol *symbol = NULL;
    const Loop *loop = NULL;
    for (guint k = 0; k < cycle->len; k++) {
        Task task = g_array_index(cycle, Task, k);
        if (task.kind == TASK_LOOP)
            loop = u->program->loops->pdata[task.number];
        else if (task.kind == TASK_SYMBOL && ((Symbol *)u->program->symbols->pdata[task.number])->has_random)
            symbol = u->program->symbols->pdata[task.number];
    }
    if (!symbol || !loop || symbol->given)
        return false;
    const char *name = symbol->variable.name;
    program_note_nearest(u->program,
                         fault_of_symbol(u->eval, symbol, loop->range->ast->span,
                                         "this loop's range needs %s, which is not in the data", name),
                         name);
    return true;
}

static void report_cycle(Unroller *u, Task again)
{
    g_autoptr(GArray) cycle = g_array_new(FALSE, FALSE, sizeof(Task));
    bool within = false;
    for (guint k = 0; k < u->agenda->tasks->len; k++) {
        Task task = *task_at(u, k);
        within = within || (task.started && task.kind == again.kind && task.number == again.number);
        if (within && task.started)
            g_array_append_val(cycle, task);
    }
    if (report_unsized(u, cycle))
        return;
    Span span;
    const char *first = describe(u, again, &span);
    Diag *diag = fault(u->eval, span, "%s depends on itself", first);
    for (guint k = 1; k < MIN(cycle->len, CYCLE_SHOWN); k++) {
        const char *name = describe(u, g_array_index(cycle, Task, k), &span);
        const char *end = k + 1 == cycle->len ? text_of(u->eval, ", which needs %s", first) : "";
        diag_note(diag, span, "%s needs %s%s", k == 1 ? first : "that", name, end);
    }
    if (cycle->len > CYCLE_SHOWN)
        diag_note(diag, SPAN_NONE, "and so on: the cycle has %u members", cycle->len);
}

static bool attempt(Unroller *u, Task task)
{
    builder_reset(u->build);
    u->eval->faulted = u->eval->missing_ok = u->eval->borrowing = false;
    if (task.kind == TASK_INSTANCE) {
        evaluator_enter_instance(u->eval, task.number);
        return u->eval->at.relation->fault_count < FAULTS_COUNTED && define_instance(u, task.number);
    }
    evaluator_enter_relation(u->eval, NULL);
    if (task.kind == TASK_LOOP)
        return layout_loop(u->eval, u->program->loops->pdata[task.number]);
    return layout_symbol(u->eval, u->program->symbols->pdata[task.number]);
}

/* So that what was asked for first is done first. */
static void reverse_from(Unroller *u, guint first)
{
    for (guint low = first, high = u->agenda->tasks->len - 1; low < high; low++, high--) {
        Task task = *task_at(u, low);
        *task_at(u, low) = *task_at(u, high);
        *task_at(u, high) = task;
    }
}

static void run(Unroller *u, TaskKind kind, uint32_t number)
{
    if (stop_requested(u->in->stop)) {
        u->eval->failed = true;
        return;
    }
    g_array_append_vals(u->agenda->tasks, &(Task){.kind = kind, .number = number}, 1);
    while (u->agenda->tasks->len > 0) {
        guint waiting = u->agenda->tasks->len;
        Task task = *task_at(u, waiting - 1);
        if (*agenda_state(u->eval, task) < TASK_DONE) {
            *agenda_state(u->eval, task) = TASK_ACTIVE;
            task_at(u, waiting - 1)->started = true;
            bool done = attempt(u, task);
            if (u->agenda->has_cycle && !u->eval->faulted)
                report_cycle(u, u->agenda->cycle);
            u->agenda->has_cycle = false;
            if (u->eval->evidence)
                evidence_add_notes(u->eval);
            done &= !u->eval->faulted;
            if (!done && !u->eval->faulted && u->agenda->tasks->len > waiting) {
                reverse_from(u, waiting);
                continue;
            }
            *agenda_state(u->eval, task) = done ? TASK_DONE : TASK_FAILED;
            u->eval->failed |= !done;
        }
        g_array_set_size(u->agenda->tasks, waiting - 1);
    }
}

static void define_symbol(Unroller *u, const Symbol *symbol)
{
    for (guint k = 0; symbol->state == TASK_DONE && k < symbol->relations->len; k++) {
        const Relation *relation = symbol->relations->pdata[k];
        for (uint32_t pass = 0; pass < relation->instance_count; pass++)
            run(u, TASK_INSTANCE, relation->first_instance + pass);
    }
    g_ptr_array_add(u->completed, (void *)symbol);
}

typedef struct {
    const Symbol *symbol;
    guint relation, read;
} Visit;

static const Symbol *next_parent(Visit *visit)
{
    for (; visit->relation < visit->symbol->relations->len; visit->relation++, visit->read = 0) {
        const GPtrArray *reads = ((const Relation *)visit->symbol->relations->pdata[visit->relation])->reads;
        if (visit->read < reads->len)
            return ((const Term *)reads->pdata[visit->read++])->symbol;
    }
    return NULL;
}

/* Any order is right. With each symbol after those that it reads, few instances are tried twice. */
static void define_symbols(Unroller *u)
{
    bool *seen = ARENA_NEW(u->program->arena, bool, u->program->symbols->len);
    Visit *path = ARENA_NEW(u->program->arena, Visit, u->program->symbols->len);
    for (guint k = 0; k < u->program->symbols->len; k++) {
        size_t depth = !seen[k];
        seen[k] = true;
        path[0] = (Visit){.symbol = u->program->symbols->pdata[k]};
        while (depth > 0) {
            const Symbol *next = next_parent(&path[depth - 1]);
            if (!next) {
                define_symbol(u, path[--depth].symbol);
            } else if (!seen[next->index]) {
                seen[next->index] = true;
                path[depth++] = (Visit){.symbol = next};
            }
        }
    }
}

static void count_reads(Unroller *u)
{
    for (guint k = 0; k < u->program->relations->len; k++) {
        const Relation *relation = u->program->relations->pdata[k];
        for (guint r = 0;
             r < relation->reads->len && relation_origin(u->program, relation) != LAYER_EXPRESSION; r++)
            ((Term *)relation->reads->pdata[r])->symbol->read_count += loop_pass_count(relation->loop);
    }
}

static void number_formulas(Unroller *u)
{
    for (guint k = 0, count = 0; k < u->program->relations->len; k++) {
        Relation *relation = u->program->relations->pdata[k];
        if (!relation->loop || relation->is_random)
            continue;
        relation->bit = count++ % (RECURSION_WORDS * 64);
        relation->inlines[relation->bit / 64] = UINT64_C(1) << relation->bit % 64;
    }
}

static bool schedule_all(Unroller *u)
{
    if (!forecast_within_limits(u->eval))
        return false;
    number_formulas(u);
    for (guint k = 0; k < u->program->loops->len; k++)
        run(u, TASK_LOOP, k);
    count_reads(u);
    for (guint k = 0; k < u->program->symbols->len; k++)
        run(u, TASK_SYMBOL, k);
    define_symbols(u);
    fault_note_counts(u->eval);
    return !u->eval->failed;
}

Unroller *schedule_program(BoundProgram *program, ProgramCheck *check)
{
    size_t errors = diags_error_count(program->in.diags);
    Unroller *u = bind_layers(program) ? unroller_new(program) : NULL;
    bool done = u && schedule_all(u);
    if (u && check)
        check(program);
    return done && diags_error_count(program->in.diags) == errors ? u : NULL;
}
