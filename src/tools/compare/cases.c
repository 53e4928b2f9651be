#include "tools/compare/cases.h"

#include "front/model/ids.h"
#include "graph/derive.h"
#include "sample/columns.h"

/* A constraint that the data alone satisfy, as dinterval on a time that was seen, observes nothing. */
static bool is_observation(const Graph *graph, uint32_t node)
{
    if (!derive_is_outcome(graph, node))
        return false;
    const Shape *shape = node_shape(&graph->table, node);
    bool informs = !shape->dist->observable;
    for (uint32_t i = 0; i < shape->length; i++)
        informs |= shape->code[i].op == OP_VAR;
    return informs;
}

static bool is_unnamed(const Graph *graph, uint32_t node)
{
    return !graph_slot_variable(graph, graph->table.nodes[node].slot);
}

static void add_outcome(const Graph *graph, const double *categories, Case *to, uint32_t node)
{
    Content content = content_of(graph, categories, node);
    /* Censoring on both sides of a truncated node makes two unnamed constraints in a row. */
    bool is_other_end = to->outcomes->len > 0 && list_at(to->outcomes, to->outcomes->len - 1) == node - 1 &&
                        is_unnamed(graph, node - 1) && is_unnamed(graph, node);
    content.size -= is_other_end;
    to->content = content_joined(to->content, content);
    g_array_append_val(to->outcomes, node);
}

static Case *add_case(Arena *arena, GArray *cases, const char *name)
{
    Case added = {.name = name, .outcomes = list_new(arena), .unknowns = list_new(arena)};
    return &g_array_index(g_array_append_val(cases, added), Case, cases->len - 1);
}

/* Given the owners of the observations, gives every other node the one that all its readers have. */
static void spread_owners(const Graph *graph, uint32_t *owners)
{
    for (uint32_t node = graph->table.node_count; node-- > 0;) {
        if (!graph->live[node] || derive_is_outcome(graph, node))
            continue;
        owners[node] = OWNER_NONE;
        for (uint32_t k = 0; k < node_shape(&graph->table, node)->value_count; k++) {
            Slot slot = node_element(&graph->table, node, k);
            for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++)
                owners[node] = owners_joined(owners[node], owners[graph->readers[r]]);
        }
    }
}

static Diag *fault_at(Arena *arena, const Graph *graph, uint32_t node, const char *fault, Diags *diags)
{
    return diag_error(diags, graph_statement(graph, node)->target, "%s %s",
                      graph_node_name(graph, arena, node), fault);
}

static bool has_likelihood(Arena *arena, const Graph *graph, uint32_t node, Diags *diags)
{
    const Shape *shape = node_shape(&graph->table, node);
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(Slot));
    walk_add_unknowns(graph, node, missing);
    if (missing->len == 0 || shape->dist->tie == TIE_NONE)
        return true;
    fault_at(arena, graph, node, "is partly missing, and the likelihood of the rest is not known", diags);
    return false;
}

/* The slot that says where an observation stands in the data: for an unnamed constraint, what it reads. */
static Slot placing_slot(const Graph *graph, uint32_t node)
{
    Slot slot = graph->table.nodes[node].slot;
    if (!is_unnamed(graph, node))
        return slot;
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(Slot));
    walk_add_reads(graph, node, reads);
    return reads->len > 0 ? list_at(reads, 0) : slot;
}

static void add_observation(Arena *arena, const Graph *graph, GArray *cases, uint32_t node, Slot place)
{
    bool is_one_number =
        graph_slot_variable(graph, place) && node_shape(&graph->table, node)->value_count == 1;
    const char *name = is_one_number ? *columns_names(arena, graph, (SlotList){&place, 1})
                                     : graph_node_name(graph, arena, node);
    add_case(arena, cases, name)->place = place;
}

GArray *cases_by_observation(Arena *arena, const Model *model, Diags *diags)
{
    const Graph *graph = model->graph;
    const double *categories = content_categories(arena, graph);
    GArray *cases = arena_list(arena, sizeof(Case));
    uint32_t *owners = list_of_nones(arena, graph->table.node_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (!is_observation(graph, node))
            continue;
        if (!has_likelihood(arena, graph, node, diags))
            return NULL;
        Slot place = placing_slot(graph, node);
        if (cases->len == 0 || case_at(cases, cases->len - 1)->place != place)
            add_observation(arena, graph, cases, node, place);
        owners[node] = cases->len - 1;
        add_outcome(graph, categories, &g_array_index(cases, Case, owners[node]), node);
    }
    spread_owners(graph, owners);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (owners[node] < OWNER_MANY && !derive_is_outcome(graph, node))
            walk_add_unknowns(graph, node, case_at(cases, owners[node])->unknowns);
    if (cases->len == 0)
        diag_error(diags, SPAN_NONE, "nothing is observed, so there is nothing to predict");
    return cases->len > 0 ? cases : NULL;
}

typedef struct {
    const Model *model;
    Ids ids;
    GHashTable *numbers; /* from an id to its subject's number */
} Subjects;

static uint32_t subject_named(const Subjects *subjects, const char *id)
{
    const uint32_t *number = g_hash_table_lookup(subjects->numbers, id);
    return number ? *number : OWNER_NONE;
}

static uint32_t subject_by_place(const Subjects *subjects, uint32_t node)
{
    const Graph *graph = subjects->model->graph;
    Slot slot = placing_slot(graph, node);
    const Variable *variable = graph_slot_variable(graph, slot);
    if (!variable || variable->rank == 0)
        return OWNER_NONE;
    for (uint32_t d = 0; d < variable->rank; d++) {
        uint32_t labelled =
            variable->labels[d] && variable->dims[d] == g_hash_table_size(subjects->numbers)
                ? subject_named(subjects,
                                variable->labels[d][variable_subscript(variable, slot - variable->first, d)])
                : OWNER_NONE;
        if (labelled != OWNER_NONE)
            return labelled;
    }
    uint32_t row = subjects->ids.by_row ? model_node_row(subjects->model, graph->slot_node[slot])
                   : variable->dims[0] == subjects->ids.count
                       ? variable_subscript(variable, slot - variable->first, 0)
                       : ROW_NONE;
    return row == ROW_NONE ? OWNER_NONE : subject_named(subjects, subjects->ids.texts[row]);
}

/* An observation in no row, such as a subject's time of dropout, goes with the effects that it reads. */
static uint32_t subject_by_parents(const Graph *graph, const uint32_t *owners, uint32_t node)
{
    g_autoptr(GArray) reads = g_array_new(FALSE, FALSE, sizeof(Slot));
    walk_add_reads(graph, node, reads);
    uint32_t owner = OWNER_NONE;
    for (guint k = 0; k < reads->len; k++) {
        uint32_t parent = owners[graph->slot_node[list_at(reads, k)]];
        owner = parent == OWNER_MANY ? owner : owners_joined(owner, parent);
    }
    return owner;
}

static uint32_t *find_owners(Arena *arena, const Subjects *subjects, const char *column, Diags *diags)
{
    const Graph *graph = subjects->model->graph;
    uint32_t *owners = list_of_nones(arena, graph->table.node_count);
    for (uint32_t node = 0; node < graph->table.node_count; node++)
        if (is_observation(graph, node))
            owners[node] = subject_by_place(subjects, node);
    spread_owners(graph, owners);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (!is_observation(graph, node) || owners[node] != OWNER_NONE)
            continue;
        owners[node] = subject_by_parents(graph, owners, node);
        if (owners[node] >= OWNER_MANY) {
            fault_at(arena, graph, node, arena_printf(arena, "is observed, but belongs to no one %s", column),
                     diags);
            return NULL;
        }
    }
    spread_owners(graph, owners);
    return owners;
}

/* Those that nothing reads are left to scope_pieces. False if another subject reads one. */
static bool add_missing(const Graph *graph, const uint32_t *owners, uint32_t node, GArray *unknowns)
{
    guint first = unknowns->len;
    if (!scope_is_self_contained(graph, node))
        walk_add_unknowns(graph, node, unknowns);
    for (guint k = first; k < unknowns->len; k++) {
        Slot slot = list_at(unknowns, k);
        for (uint32_t r = graph->reader_start[slot]; r < graph->reader_start[slot + 1]; r++)
            if (owners[graph->readers[r]] != owners[node])
                return false;
    }
    return true;
}

static bool share_out(Arena *arena, const Graph *graph, const uint32_t *owners, GArray *cases, Diags *diags)
{
    const double *categories = content_categories(arena, graph);
    for (uint32_t node = 0; node < graph->table.node_count; node++) {
        if (owners[node] >= OWNER_MANY)
            continue;
        Case *subject = &g_array_index(cases, Case, owners[node]);
        if (!derive_is_outcome(graph, node)) {
            walk_add_unknowns(graph, node, subject->unknowns);
            continue;
        }
        add_outcome(graph, categories, subject, node);
        if (!add_missing(graph, owners, node, subject->unknowns)) {
            fault_at(arena, graph, node, "has a missing part on which other subjects depend", diags);
            return false;
        }
    }
    return true;
}

GArray *cases_by_subject(Arena *arena, const Model *model, const char *column, Diags *diags)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    Subjects subjects = {.model = model, .numbers = numbers};
    if (!ids_find(model, column, &subjects.ids, diags))
        return NULL;
    GArray *all = arena_list(arena, sizeof(Case)), *cases = arena_list(arena, sizeof(Case));
    for (const char *const *id = subjects.ids.texts; id < subjects.ids.texts + subjects.ids.count; id++) {
        if (g_hash_table_contains(numbers, *id))
            continue;
        g_hash_table_insert(numbers, (char *)*id, arena_copy(arena, &all->len, 1, sizeof(uint32_t)));
        add_case(arena, all, *id);
    }
    const uint32_t *owners = find_owners(arena, &subjects, column, diags);
    if (!owners || !share_out(arena, model->graph, owners, all, diags))
        return NULL;
    for (guint k = 0; k < all->len; k++)
        if (case_at(all, k)->outcomes->len > 0)
            g_array_append_vals(cases, case_at(all, k), 1);
    if (cases->len < 2)
        diag_error(diags, SPAN_NONE, "all the observations have one %s, so none can be left out", column);
    return cases->len < 2 ? NULL : cases;
}

const uint32_t *cases_of_nodes(Arena *arena, const Graph *graph, const GArray *cases)
{
    uint32_t *owners = list_of_nones(arena, graph->table.node_count);
    for (guint c = 0; c < cases->len; c++) {
        const Case *one = case_at(cases, c);
        for (guint k = 0; k < one->outcomes->len; k++)
            owners[list_at(one->outcomes, k)] = c;
        for (guint k = 0; k < one->unknowns->len; k++)
            owners[graph->slot_node[list_at(one->unknowns, k)]] = c;
    }
    return owners;
}
