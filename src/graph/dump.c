/* A graph as text: each shape once, with the first few of its nodes. */
#include "graph/graph.h"

#include "runtime/math/func/call.h"

enum { SHOWN_NODES = 3, SHOWN_ITEMS = 24, SHOWN_STEPS = 120 };

typedef struct {
    uint32_t count, live;
    uint32_t shown[SHOWN_NODES];
} Usage;

/* Writes at most *budget operations, since shared parts are written out each time. */
static void print_expression(const Shape *shape, uint32_t at, bool nested, unsigned *budget, FILE *out)
{
    const Instr *instr = &shape->code[at];
    if (instr->op == OP_CONST || instr->op == OP_DATA || instr->op == OP_VAR) {
        if (instr->op == OP_CONST)
            fprintf(out, "%g", instr->value);
        else
            fprintf(out, "%c%u", instr->op == OP_DATA ? 'd' : 'v', (unsigned)instr->index);
        return;
    }
    if (*budget == 0) {
        fputs("...", out);
        return;
    }
    --*budget;
    char buffer[64];
    uint32_t operands[MAX_OPERANDS] = {0};
    unsigned count = instr_operands(shape->code, instr, operands);
    const char *text = instr->op == OP_CALL ? call_name((uint32_t)instr->index, buffer) : op_text(instr->op);
    bool infix = count == 2 && !g_ascii_isalpha(*text);
    fprintf(out, "%s%s", infix ? "" : text, infix && !nested ? "" : "(");
    for (unsigned k = 0; k < count; k++) {
        if (k > 0 && infix)
            fprintf(out, " %s ", instr->op == OP_MULZ ? "*0" : text);
        else if (k > 0)
            fputs(", ", out);
        print_expression(shape, operands[k], infix, budget, out);
    }
    fputs(infix && !nested ? "" : ")", out);
}

static void print_roots(const Shape *shape, uint32_t first, uint32_t end, FILE *out)
{
    for (uint32_t r = first; r < MIN(end, first + SHOWN_ITEMS); r++) {
        unsigned budget = SHOWN_STEPS;
        fputs(r > first ? ", " : "", out);
        print_expression(shape, shape->roots[r], false, &budget, out);
    }
    if (end > first + SHOWN_ITEMS)
        fprintf(out, ", and %u more", end - first - SHOWN_ITEMS);
}

static void print_call(const Shape *shape, const char *before, const char *name, uint32_t first, uint32_t end,
                       FILE *out)
{
    fprintf(out, "%s%s(", before, name);
    print_roots(shape, first, end, out);
    fputc(')', out);
}

static void print_shape(const Shape *shape, FILE *out)
{
    if (shape->kind == SHAPE_ARRAY) {
        print_call(shape, "", shape->function_name, 0, shape->root_count, out);
        return;
    }
    print_roots(shape, 0, shape->value_count, out);
    if (shape->kind == SHAPE_FORMULA)
        return;
    uint32_t bounds = shape_bounds_root(shape), whitening = shape_whitening_root(shape);
    print_call(shape, " ~ ", shape->dist->name, shape->value_count, bounds, out);
    if (shape->bounds != BOUNDS_NONE)
        print_call(shape, " ", shape->bounds == BOUNDS_TRUNCATED ? "T" : "C", bounds, whitening, out);
    if (whitening < shape->root_count)
        print_call(shape, " ", "whitened", whitening, shape->root_count, out);
}

static void print_node(const Graph *graph, Arena *arena, uint32_t node, FILE *out)
{
    const Shape *shape = node_shape(&graph->table, node);
    bool stored = graph->slot_kind[graph->table.nodes[node].slot] == SLOT_STORED;
    fprintf(out, "  %s%s:", graph_node_name(graph, arena, node), stored ? " (stored)" : "");
    for (uint32_t h = 0; h < MIN(shape->hole_count, SHOWN_ITEMS); h++)
        fprintf(out, " %s", graph_slot_name(graph, arena, node_row(&graph->table, node)[h]));
    fputs(shape->hole_count > SHOWN_ITEMS ? " ...\n" : "\n", out);
}

void graph_dump(const Graph *graph, FILE *out)
{
    const NodeTable *table = &graph->table;
    Arena *arena = arena_new();
    Usage *usages = ARENA_NEW(arena, Usage, table->shape_count);
    for (uint32_t node = 0; node < table->node_count; node++) {
        Usage *usage = &usages[table->nodes[node].shape];
        if (node == graph->deviance_node)
            continue;
        if (usage->count < SHOWN_NODES)
            usage->shown[usage->count] = node;
        usage->count++;
        usage->live += graph->live[node];
    }
    fputs("In a shape, d is a hole for data and v for an unknown; each node lists what fills them.\n", out);
    for (uint32_t s = 0; s < table->shape_count; s++) {
        const Usage *usage = &usages[s];
        if (usage->count == 0)
            continue;
        fprintf(out, "\n%u node%s, %u live: ", usage->count, usage->count == 1 ? "" : "s", usage->live);
        print_shape(&table->shapes[s], out);
        fputc('\n', out);
        for (uint32_t k = 0; k < MIN(usage->count, SHOWN_NODES); k++)
            print_node(graph, arena, usage->shown[k], out);
    }
    arena_free(arena);
}
