#include "front/model/model.h"

#include "data/read.h"
#include "front/bind/bind.h"
#include "front/bind/spatial.h"
#include "front/bind/swap.h"
#include "front/check/indexing.h"
#include "front/check/levels.h"
#include "front/check/options.h"
#include "front/check/review.h"
#include "front/check/slips.h"
#include "front/eval/frozen.h"
#include "front/model/details.h"
#include "front/model/subscripts.h"
#include "front/model/terms.h"
#include "front/model/units.h"
#include "front/model/where.h"
#include "front/unroll/finish.h"
#include "front/unroll/schedule.h"
#include "syntax/parse.h"
#include "syntax/rewrite.h"

enum { MOST_DECLARED = 8 }; /* a longer array is more likely an outcome whose size was mistyped */

typedef struct {
    const ModelInputs *inputs;
    Diags *diags;
    Model *model;
    ModelDetails *details;
    const AstModel **options; /* --set, then --prior */
    const AstExpr *where, **expressions;
    const char **expression_names; /* NULL for one that goes by its text */
    FrontInputs front;
    bool reviews; /* it looks for the user's slips */
    Selection *selections;
    Layers *layers;
    GPtrArray *absent_names;
} Compilation;

static const AstModel *parse_set(Arena *arena, const Source *source, Diags *diags)
{
    const AstModel *tree = parse_statements(arena, source, diags);
    for (uint32_t k = 0; tree && k < tree->model.count; k++) {
        const AstStatement *statement = tree->model.statements[k];
        if (statement->kind != AST_DETERMINISTIC || statement->target->kind != AST_NAME)
            diag_note(diag_error(diags, statement->span, "--set takes NAME = EXPRESSION"), SPAN_NONE,
                      "--prior can replace a distribution or a single element");
    }
    return tree;
}

static void parse_texts(Compilation *c)
{
    const ModelInputs *inputs = c->inputs;
    Arena *arena = c->model->arena;
    c->model->tree = spatial_rewrite(arena, parse_model(arena, inputs->model, c->diags));
    c->options = ARENA_NEW(arena, const AstModel *, inputs->set_count + inputs->prior_count);
    for (size_t k = 0; k < inputs->set_count; k++)
        c->options[k] = parse_set(arena, &inputs->sets[k], c->diags);
    for (size_t k = 0; k < inputs->prior_count; k++)
        c->options[inputs->set_count + k] =
            spatial_rewrite(arena, parse_statements(arena, &inputs->priors[k], c->diags));
    c->where = inputs->where ? parse_expression(arena, inputs->where, c->diags) : NULL;
    c->expressions = ARENA_NEW(arena, const AstExpr *, inputs->expression_count);
    c->expression_names = ARENA_NEW(arena, const char *, inputs->expression_count);
    for (size_t k = 0; k < inputs->expression_count; k++)
        c->expressions[k] =
            parse_named_expression(arena, &inputs->expressions[k], &c->expression_names[k], c->diags);
}

static Selection read_file(const Compilation *c, const Source *file)
{
    Arena *arena = c->model->arena;
    if (snapshot_recognise(file)) {
        c->details->is_snapshot = true;
        return snapshot_read(arena, file, c->diags);
    }
    return selection_of_all(arena,
                            (c->inputs->as_format_1.data ? data_read_format_1 : data_read_bytes)(
                                arena, file->name, file->text, file->length, c->inputs->dialect, c->diags));
}

static void read_data(Compilation *c)
{
    const ModelInputs *inputs = c->inputs;
    Model *model = c->model;
    model->dataset_count = inputs->data_count + inputs->dataset_count;
    model->selections = c->selections = ARENA_NEW(model->arena, Selection, model->dataset_count);
    for (size_t k = 0; k < model->dataset_count; k++) {
        c->selections[k] = k < inputs->data_count
                               ? read_file(c, &inputs->data[k])
                               : selection_of_all(model->arena, inputs->datasets[k - inputs->data_count]);
    }
}

static Dialect implied_dialect(const Model *model)
{
    unsigned signs = 1U << model->tree->dialect;
    for (size_t k = 0; k < model->dataset_count; k++)
        signs |= 1U << model->selections[k].dataset->dialect;
    bool jags = signs >> DIALECT_JAGS & 1, bugs = signs >> DIALECT_BUGS & 1;
    return jags == bugs ? DIALECT_UNKNOWN : jags ? DIALECT_JAGS : DIALECT_BUGS;
}

static bool gather_data(Compilation *c)
{
    Model *model = c->model;
    const Dataset **datasets = ARENA_NEW(model->arena, const Dataset *, model->dataset_count);
    model->datasets = datasets;
    frozen_begin(c->inputs->frozen);
    bool filtered = false;
    for (size_t k = 0; k < model->dataset_count; k++)
        filtered |= c->where && where_applies(c->where, c->selections[k].dataset);
    for (size_t k = 0; k < model->dataset_count; k++) {
        Selection *kept = &c->selections[k];
        bool is_table = kept->dataset->is_table;
        g_ptr_array_add(c->front.catalog->whole_files, (void *)kept->dataset);
        if (is_table && c->where && (filtered ? where_applies(c->where, kept->dataset) : !model->table))
            *kept = where_filter(c->front, c->reviews ? slips_check : NULL, c->where, *kept);
        if (!kept->dataset)
            return false;
        datasets[k] = kept->dataset =
            frozen_dataset(c->inputs->frozen, kept->dataset, is_table && !model->table);
        if (is_table && !model->table) {
            model->table = kept->dataset;
            model->kept_rows = kept->rows;
        }
        catalog_add_dataset(c->front.catalog, kept->dataset);
    }
    const Dataset *inherited = frozen_other_files(c->inputs->frozen, c->front.catalog);
    if (inherited)
        catalog_add_dataset(c->front.catalog, inherited);
    if (!c->where || model->table || c->front.data_absent)
        return true;
    diag_error(c->diags, c->where->span, "--where chooses rows of a table, but no data file is a table");
    return false;
}

/* A parameter whose size is spelt out is no column of a longer table. */
static void drop_misfits(const Compilation *c)
{
    const AstModel *tree = c->model->tree;
    for (uint32_t k = 0; k < tree->declaration_count; k++) {
        const AstExpr *declared = tree->declarations[k];
        if (declared->arg_count == 1 && ast_defines(tree->model, declared->name) &&
            ast_literal(declared->args[0]) <= MOST_DECLARED)
            catalog_drop_misfit(c->front.catalog, declared->name, ast_literal(declared->args[0]));
    }
}

static BoundProgram *start(const Compilation *c, const GArray *layers, bool is_data)
{
    FrontInputs inputs = c->front;
    inputs.layers = (const Layer *)(void *)layers->data;
    inputs.layer_count = layers->len;
    inputs.is_data = is_data;
    inputs.prior_only = !is_data && c->inputs->prior_only;
    inputs.unobserved = c->inputs->unobserved;
    inputs.simulates = !is_data && c->inputs->redrawn;
    inputs.forgetting = is_data ? NULL : c->model->forgetting;
    return program_new(&inputs);
}

/* NULL on a fault. */
static Unroller *unroll(Compilation *c, BoundProgram *program)
{
    Unroller *u = schedule_program(program, c->reviews ? slips_check : NULL);
    g_ptr_array_extend(c->absent_names, program->unknown_names, NULL, NULL);
    return u;
}

/* If it fails, its names are still entered, so that the model's text can be checked against them. */
static bool run_data_block(Compilation *c)
{
    BoundProgram *program = start(c, c->layers->data, true);
    Unroller *u = unroll(c, program);
    if (u) {
        terms_label(program);
        finish_data(u);
    }
    for (guint k = 0; !u && k < program->symbols->len; k++)
        catalog_add(c->front.catalog,
                    (Given){.name = ((const Symbol *)program->symbols->pdata[k])->variable.name});
    for (guint k = 0; !u && k < program->unknown_names->len; k++)
        catalog_add(c->front.catalog, (Given){.name = program->unknown_names->pdata[k]});
    program_free(program);
    return u != NULL;
}

static void add_reported_layers(Compilation *c)
{
    Arena *arena = c->model->arena;
    const char *deviance = "deviance";
    if (!c->inputs->prior_only && !ast_defines(c->model->tree->model, deviance) &&
        !catalog_find(c->front.catalog, deviance)) {
        const AstExpr *unset = parse_expression(arena, source_from_text(arena, deviance, "NA"), c->diags);
        g_array_append_vals(c->layers->model,
                            (Layer[]){layer_of_formula(arena, LAYER_DEVIANCE, deviance, unset)}, 1);
    }
    for (size_t k = 0; k < c->inputs->expression_count; k++) {
        const char *name = c->expression_names[k];
        Layer layer = layer_of_formula(arena, LAYER_EXPRESSION, name ? name : c->inputs->expressions[k].text,
                                       c->expressions[k]);
        layer.is_named = name != NULL;
        g_array_append_val(c->layers->model, layer);
    }
}

static void describe(Compilation *c, BoundProgram *program, const GPtrArray *symbols)
{
    Model *model = c->model;
    const Graph *graph = model->graph;
    const AstStatement **trees = ARENA_NEW(model->arena, const AstStatement *, graph->statement_count);
    for (uint32_t k = 0; k < graph->statement_count; k++)
        trees[k] = ((const Relation *)program->relations->pdata[k])->ast;
    model->statement_trees = trees;

    size_t count = c->inputs->expression_count;
    const Variable **expressions = ARENA_NEW(model->arena, const Variable *, count);
    for (size_t k = 0; k < count; k++)
        expressions[k] = &graph->variables[graph->statements[graph->statement_count - count + k].variable];
    model->expressions = expressions;

    bool *is_by_row = ARENA_NEW(model->arena, bool, symbols->len);
    for (guint v = 0; model->table && v < symbols->len; v++) {
        const Symbol *symbol = symbols->pdata[v];
        const Dataset *table = symbol->given ? symbol->given->table : NULL;
        is_by_row[v] = (!table || table == model->table) && symbol->variable.rank > 0 &&
                       symbol->variable.dims[0] == model->table->row_count;
    }
    c->details->is_by_row = is_by_row;
    c->details->is_reported = units_reported(program, graph, symbols);
}

static void keep_columns(const Compilation *c)
{
    bool are_columns = !c->front.data_absent && !c->inputs->redrawn;
    for (const char *const *name = c->inputs->kept_columns; are_columns && name && *name; name++) {
        Given *given = details_find_data(c->model, *name, c->diags);
        if (given)
            catalog_use(c->front.catalog, given);
    }
}

static void review_options(const Compilation *c, const BoundProgram *program)
{
    const ModelInputs *inputs = c->inputs;
    for (guint k = 0; k < program->relations->len; k++) {
        const Relation *relation = program->relations->pdata[k];
        if (relation->taken_by && !relation->keeps_some)
            clauses_of(c->layers->clauses, relation->ast)->replaced_by = relation->taken_by;
    }
    OptionInputs options = {c->layers,           c->front.catalog, inputs->redrawn, inputs->kept_columns,
                            !inputs->prior_only, c->diags};
    options_check(&options);
    if (!inputs->prior_only && !inputs->as_format_1.options && !c->front.data_absent)
        c->details->is_unused = options_find_unused(&options, c->model->arena, c->model->graph);
}

static bool forget(Compilation *c)
{
    const ModelInputs *inputs = c->inputs;
    const Forgetting *forgetting = c->model->forgetting = forget_outcomes(
        &(ForgetInputs){c->layers, c->front.catalog, inputs->redrawn, inputs->frozen != NULL, c->diags});
    if (forgetting)
        g_array_append_vals(c->layers->model, &(Layer){LAYER_REDONE, .block = forgetting->formulas}, 1);
    return forgetting != NULL;
}

static void finish_model(Compilation *c, Unroller *u)
{
    BoundProgram *program = u->program;
    GPtrArray *symbols = arena_pointers(program->arena);
    terms_label(program);
    units_label(program);
    indexing_note_reach(program);
    c->model->graph = finish_graph(u, symbols);
    review_additions(program, c->model->graph);
    if (c->reviews)
        review_model(program, c->model->graph);
    if (program->failed)
        return;
    describe(c, program, symbols);
    keep_columns(c);
    review_options(c, program);
    levels_check_order(c->layers, c->front.catalog, c->diags);
}

static void build_graph(Compilation *c, bool has_data)
{
    if (has_data && c->inputs->prior_only && !c->inputs->as_format_1.prior_only && !forget(c))
        return;
    add_reported_layers(c);
    BoundProgram *program = start(c, c->layers->model, false);
    program->failed = !has_data;
    Unroller *u = unroll(c, program);
    if (u)
        finish_model(c, u);
    else if (c->model->forgetting && c->model->forgetting->formulas.count > 0)
        diag_remark(c->diags, c->model->forgetting->formulas.statements[0]->span,
                    "what follows from an outcome is computed again from its draws, as in the model block; "
                    "a lag must then be written element by element, in a loop");
    program_free(program);
}

static void arrange_layers(Compilation *c)
{
    const ModelInputs *inputs = c->inputs;
    Model *model = c->model;
    size_t count = inputs->set_count + inputs->prior_count;
    Swap swap = {c->front.catalog, inputs->redrawn, c->options,
                 inputs->set_count + (inputs->as_format_1.options ? inputs->fitted_priors : 0), c->diags};
    model->layers = c->layers = ARENA_NEW(model->arena, Layers, 1);
    do
        *c->layers =
            layers_arrange(model->arena, model->tree, c->options, inputs->set_count, count, c->front.catalog);
    while (swap_complete(&swap, c->layers));
    c->layers->fitted_sets = inputs->fitted_sets;
    c->layers->fitted_priors = inputs->fitted_priors;
    c->front.tree = model->tree = c->layers->tree;
    c->front.arranged = c->layers;
    c->front.catalog->mentioned = c->layers->mentioned;
}

static void compile(Compilation *c)
{
    const ModelInputs *inputs = c->inputs;
    Model *model = c->model;
    model->dialect = inputs->dialect == DIALECT_UNKNOWN ? implied_dialect(model) : inputs->dialect;
    c->front = (FrontInputs){.arena = model->arena,
                             .diags = c->diags,
                             .catalog = catalog_new(model->arena),
                             .tree = model->tree,
                             .dialect = model->dialect,
                             .seed = inputs->seed,
                             .stop = inputs->stop,
                             .without_patterns = inputs->without_patterns,
                             .is_format_1 = inputs->as_format_1.options,
                             .data_absent = inputs->data_optional && model->dataset_count == 0};
    model->catalog = c->front.catalog;
    if (!gather_data(c))
        return;
    drop_misfits(c);
    arrange_layers(c);
    model->frozen = c->front.frozen = inputs->frozen;
    bool has_data = run_data_block(c);
    if (!stop_requested(inputs->stop))
        build_graph(c, has_data);
}

/* Only a compiled model shows which id is where, so it is first built without the texts that ask. */
static void resolve_ids(Compilation *c)
{
    ModelInputs plain = *c->inputs;
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    Source *priors = arena_copy(c->model->arena, plain.priors, plain.prior_count, sizeof *priors);
    plain.priors = priors;
    plain.prior_count = plain.fitted_priors = plain.expression_count = 0;
    for (size_t k = 0; k < c->inputs->prior_count; k++) {
        guint before = references->len;
        subscripts_find_in_block(c->options[plain.set_count + k]->model, references);
        plain.fitted_priors += references->len == before && k < c->inputs->fitted_priors;
        if (references->len == before)
            priors[plain.prior_count++] = c->inputs->priors[k];
    }
    for (size_t k = 0; k < c->inputs->expression_count; k++)
        subscripts_find(c->expressions[k], references);
    plain.data_optional = false;
    Model *first = references->len > 0 ? model_rebuild_quietly(&plain, c->diags) : NULL;
    for (guint k = 0; first && k < references->len; k++)
        subscripts_resolve(first->graph, references->pdata[k], c->diags);
    model_free(first);
}

static Model *make_model(const ModelInputs *inputs, bool reviews, Diags *diags)
{
    Arena *arena = arena_new();
    Compilation c = {.inputs = inputs,
                     .reviews = reviews,
                     .diags = diags,
                     .model = ARENA_NEW(arena, Model, 1),
                     .details = ARENA_NEW(arena, ModelDetails, 1),
                     .absent_names = arena_pointers(arena)};
    *c.model = (Model){.arena = arena, .details = c.details};
    c.details->chosen_dialect = inputs->dialect;
    size_t errors = diags_error_count(diags);
    parse_texts(&c);
    if (diags_error_count(diags) == errors)
        resolve_ids(&c);
    read_data(&c);
    if (diags_error_count(diags) == errors)
        compile(&c);
    if (diags_error_count(diags) > errors || stop_requested(inputs->stop)) {
        arena_free(arena);
        return NULL;
    }
    g_assert(c.model->graph || c.front.data_absent);
    g_ptr_array_add(c.absent_names, NULL);
    c.model->absent_names = (const char *const *)c.absent_names->pdata;
    return c.model;
}

Model *model_compile(const ModelInputs *inputs, Diags *diags)
{
    return make_model(inputs, true, diags);
}

Model *model_rebuild(const ModelInputs *inputs, Diags *diags)
{
    g_autoptr(Diags) unheard = diags_new();
    return make_model(inputs, false, diags ? diags : unheard);
}

Model *model_rebuild_quietly(const ModelInputs *inputs, Diags *diags)
{
    Model *model = model_rebuild(inputs, NULL);
    return model ? model : model_rebuild(inputs, diags);
}

void model_free(Model *model)
{
    if (model)
        arena_free(model->arena);
}

uint32_t model_node_row(const Model *model, uint32_t node)
{
    const Graph *graph = model->graph;
    Slot slot = graph->table.nodes[node].slot;
    const Variable *variable = graph_slot_variable(graph, slot);
    if (!variable || !model->details->is_by_row[variable - graph->variables])
        return ROW_NONE;
    return (slot - variable->first) % variable->dims[0];
}

const Given *model_data(const Model *model, const char *name)
{
    return catalog_find(model->catalog, name);
}

const char *model_column_name(const Model *model, const DataArray *column)
{
    const GPtrArray *givens = model->catalog->givens;
    for (guint k = givens->len; k-- > 0;) {
        const Given *given = givens->pdata[k];
        if (!given->computed && given->array.name == column->name)
            return given->name;
    }
    return column->name;
}

Source model_snapshot(const Model *model, size_t dataset)
{
    Selection selection = model->selections[dataset];
    bool *kept = ARENA_NEW(model->arena, bool, selection.dataset->count);
    for (uint32_t k = 0; k < selection.dataset->count; k++)
        kept[k] = g_hash_table_contains(model->catalog->columns_read, selection.dataset->arrays[k].name);
    return snapshot_write(model->arena, selection, kept);
}
