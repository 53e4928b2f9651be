#include "report/page/dag.h"

#include "explain/words.h"
#include "front/bind/outline.h"
#include "syntax/print.h"

#include <string.h>

typedef struct {
    DagItem item;
    const char *name;
    const AstStatement *const *loops;
    uint32_t depth;
    GPtrArray *children;
    bool matters; /* it is random, or a random node reads it */
    enum { UNSEEN, OPEN, RANKED } state;
} Named;

typedef struct {
    Arena *arena;
    Dag *dag;
    const Model *model;
    const Clauses *outline;
    GHashTable *by_name;
    GPtrArray *named;
    bool all;
} Builder;

static Named *add_named(Builder *b, const AstExpr *reference, DagKind kind)
{
    Named *named = ARENA_NEW(b->arena, Named, 1);
    *named =
        (Named){.item = {.kind = kind,
                         .label = ast_expr_text(b->arena, rewrite_all(b->arena, reference, NULL, NULL, 0))},
                .name = reference->name,
                .children = arena_pointers(b->arena)};
    g_hash_table_insert(b->by_name, (void *)named->name, named);
    g_ptr_array_add(b->named, named);
    return named;
}

static bool is_observed(const Model *model, const char *name)
{
    return model->graph ? graph_has_kind(model->graph, graph_variable(model->graph, name), SLOT_OBSERVED)
                        : g_strv_contains(model->absent_names, name);
}

/* Of a name's statements, a random one stands for it, and among those the one in most loops. */
static void add_defined(Builder *b, const GPtrArray *definitions)
{
    const Clause *best = definitions->pdata[0];
    for (guint k = 1; k < definitions->len; k++) {
        const Clause *other = definitions->pdata[k];
        if (other->statement->kind == best->statement->kind ? other->depth > best->depth
                                                            : other->statement->kind == AST_STOCHASTIC)
            best = other;
    }
    const AstExpr *target = best->statement->target;
    bool random = best->statement->kind == AST_STOCHASTIC;
    if (definitions->len > 1 && best->depth == 0)
        target = rewrite_name(b->arena, target->name);
    Named *named = add_named(b, target,
                             !random                               ? DAG_FORMULA
                             : is_observed(b->model, target->name) ? DAG_OBSERVED
                                                                   : DAG_UNKNOWN);
    named->loops = best->loops;
    named->depth = best->depth;
    named->matters = random;
}

/* Data lie in the plates of the loops whose counters they use. */
static Named *add_data(Builder *b, const Clause *reader, const AstExpr *reference)
{
    const AstStatement **loops = ARENA_NEW(b->arena, const AstStatement *, reader->depth);
    uint32_t depth = 0;
    for (uint32_t d = 0; d < reader->depth; d++)
        if (ast_contains(reference, reader->loops[d]->target))
            loops[depth++] = reader->loops[d];
    const Named *own = g_hash_table_lookup(b->by_name, reader->statement->target->name);
    bool is_prior = own->item.kind == DAG_UNKNOWN && !outline_has_parents(b->outline, reader);
    if (!b->all && (depth == 0 || is_prior))
        return NULL;
    Named *named = add_named(b, reference, DAG_DATA);
    named->loops = loops;
    named->depth = depth;
    return named;
}

static void add_arrows(Builder *b, const Clause *definition)
{
    Named *child = g_hash_table_lookup(b->by_name, definition->statement->target->name);
    for (guint k = definition->first_input; k < definition->uses->len; k++) {
        const AstExpr *input = clause_use(definition, k)->reference;
        Named *parent = g_hash_table_lookup(b->by_name, input->name);
        parent = parent ? parent : add_data(b, definition, input);
        if (parent && !g_ptr_array_find(parent->children, child, NULL))
            g_ptr_array_add(parent->children, child);
    }
}

/* A node goes just above its highest child, counting rows upward for now. It keeps a stack of its own, since
 * a model may chain any number of names. */
static void rank_from(Named *start)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, start);
    while (stack->len > 0) {
        Named *named = stack->pdata[stack->len - 1];
        bool first_visit = named->state == UNSEEN;
        named->state = first_visit ? OPEN : RANKED;
        for (guint k = 0; k < named->children->len; k++) {
            Named *child = named->children->pdata[k];
            if (first_visit && child->state == UNSEEN)
                g_ptr_array_add(stack, child);
            if (!first_visit && child != named && child->state == RANKED && child->matters) {
                named->matters = true;
                named->item.top = MIN(named->item.top, child->item.top - 1);
            }
        }
        if (!first_visit)
            g_ptr_array_set_size(stack, (int)stack->len - 1);
    }
}

/* What is only reported hangs below what it is made from. */
static void rank_reported(const Builder *b)
{
    bool changed = true;
    for (guint pass = 0; changed && pass < MIN(b->named->len, DAG_MOST_DRAWN); pass++) {
        changed = false;
        for (guint k = 0; k < b->named->len; k++) {
            const Named *parent = b->named->pdata[k];
            for (guint c = 0; c < parent->children->len; c++) {
                Named *child = parent->children->pdata[c];
                bool low_enough = child->matters || child == parent || child->item.top > parent->item.top;
                changed |= !low_enough;
                child->item.top = low_enough ? child->item.top : parent->item.top + 1;
            }
        }
    }
}

static int by_row(const void *left, const void *right)
{
    const Named *a = *(Named *const *)left, *b = *(Named *const *)right;
    return a->item.top - b->item.top;
}

/* Loops with one heading share a plate, as long as its rows follow one another. */
static DagItem *plate_for(Builder *b, DagItem *outer, const AstStatement *loop, int row)
{
    const char *label =
        arena_printf(b->arena, "%s in %s", loop->target->name, ast_expr_text(b->arena, loop->value));
    for (guint k = outer->members->len; k-- > 0;) {
        DagItem *member = outer->members->pdata[k];
        if (member->kind == DAG_PLATE && member->bottom >= row - 1 && strcmp(member->label, label) == 0)
            return member;
    }
    DagItem *plate = ARENA_NEW(b->arena, DagItem, 1);
    *plate = (DagItem){
        .kind = DAG_PLATE, .label = label, .plate = outer, .members = arena_pointers(b->arena), .top = row};
    g_ptr_array_add(outer->members, plate);
    return plate;
}

static void place(Builder *b, Named *named, int highest)
{
    Dag *dag = b->dag;
    DagItem *item = &named->item;
    item->bottom = item->top -= highest;
    item->plate = &dag->page;
    item->plate->bottom = item->top;
    for (uint32_t d = 0; d < named->depth; d++) {
        item->plate = plate_for(b, item->plate, named->loops[d], item->top);
        item->plate->bottom = item->top;
    }
    item->number = dag->nodes->len;
    g_ptr_array_add(item->plate->members, item);
    g_ptr_array_add(dag->nodes, item);
    for (guint k = 0; k < named->children->len; k++) {
        Named *child = named->children->pdata[k];
        if (b->all || child->matters)
            g_array_append_vals(dag->arrows, (DagArrow[]){{item, &child->item}}, 1);
    }
}

static void add_updater(Builder *b, const Variable *variable, const char *updater)
{
    Named *named = variable ? g_hash_table_lookup(b->by_name, variable->name) : NULL;
    for (size_t k = 0; named && k < DAG_MOST_UPDATERS; k++) {
        const char **known = &named->item.updaters[k];
        *known = *known ? *known : updater;
        if (strcmp(*known, updater) == 0)
            return;
    }
}

static void add_updaters(Builder *b, const MoveList *list)
{
    const Graph *graph = list->graph;
    for (uint32_t m = 0; m < list->count; m++) {
        const Move *move = &list->moves[m];
        const char *method = words_method(b->arena, move),
                   *family = strstr(method, "Metropolis") ? "Metropolis" : method;
        for (uint32_t k = 0; k < move->moved.count; k++)
            add_updater(b, graph_slot_variable(graph, move->moved.slots[k]), family);
    }
    for (guint k = 0; k < b->named->len; k++) {
        DagItem *item = &((Named *)b->named->pdata[k])->item;
        if (item->kind == DAG_UNKNOWN && !item->updaters[0])
            item->updaters[0] = "drawn forward";
    }
}

Dag *dag_new(Arena *arena, const Model *model, const MoveList *plan, bool all)
{
    Dag *dag = ARENA_NEW(arena, Dag, 1);
    *dag = (Dag){arena,
                 {.kind = DAG_PLATE, .members = arena_pointers(arena)},
                 arena_pointers(arena),
                 arena_list(arena, sizeof(DagArrow))};
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Builder b = {arena, dag, model, outline_new(arena, model->tree), by_name, arena_pointers(arena), all};
    const GPtrArray *definitions = b.outline->all;
    for (guint k = 0; k < definitions->len; k++) {
        const char *name = ((const Clause *)definitions->pdata[k])->statement->target->name;
        if (!g_hash_table_contains(by_name, name))
            add_defined(&b, clauses_defining(b.outline, name));
    }
    for (guint k = 0; k < definitions->len; k++)
        add_arrows(&b, definitions->pdata[k]);
    for (guint k = 0; k < b.named->len; k++)
        rank_from(b.named->pdata[k]);
    rank_reported(&b);
    if (plan)
        add_updaters(&b, plan);
    g_ptr_array_sort(b.named, by_row);
    int highest = b.named->len ? ((Named *)b.named->pdata[0])->item.top : 0;
    for (guint k = 0; k < b.named->len; k++)
        if (all || ((Named *)b.named->pdata[k])->matters)
            place(&b, b.named->pdata[k], highest);
    return dag;
}

/* Graphviz also reads entities within quotes. */
static void append_quoted(GString *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*c) ? ' ' : *c);
        if (*c == '&')
            g_string_append(out, "amp;");
    }
}

static void write_members(const DagItem *plate, int indent, unsigned *plates, GString *out)
{
    static const char *const styles[] = {[DAG_UNKNOWN] = "",
                                         [DAG_OBSERVED] = ", style=filled, fillcolor=gray82",
                                         [DAG_FORMULA] = ", style=dashed",
                                         [DAG_DATA] = ", shape=box, style=filled, fillcolor=gray82"};
    for (guint k = 0; k < plate->members->len; k++) {
        const DagItem *item = plate->members->pdata[k];
        if (item->kind == DAG_PLATE)
            g_string_append_printf(out, "%*ssubgraph cluster%u {\n%*slabel=\"", indent, "", ++*plates,
                                   indent + 2, "");
        else
            g_string_append_printf(out, "%*sn%u [label=\"", indent, "", item->number);
        append_quoted(out, item->label);
        for (size_t u = 0; u < DAG_MOST_UPDATERS && item->updaters[u]; u++)
            g_string_append_printf(out, "\\n%s", item->updaters[u]);
        if (item->kind != DAG_PLATE) {
            g_string_append_printf(out, "\"%s];\n", styles[item->kind]);
            continue;
        }
        g_string_append(out, "\";\n");
        write_members(item, indent + 2, plates, out);
        g_string_append_printf(out, "%*s}\n", indent, "");
    }
}

void dag_write_dot(const Dag *dag, GString *out)
{
    g_string_append(out,
                    "digraph model {\n  graph [fontname=Helvetica, labelloc=b, labeljust=r, style=rounded];\n"
                    "  node [fontname=Helvetica];\n");
    write_members(&dag->page, 2, &(unsigned){0}, out);
    for (guint k = 0; k < dag->arrows->len; k++) {
        const DagArrow *arrow = &g_array_index(dag->arrows, DagArrow, k);
        g_string_append_printf(out, "  n%u -> n%u;\n", arrow->from->number, arrow->to->number);
    }
    g_string_append(out, "}\n");
}
