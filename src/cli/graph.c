#include "cli/commands.h"
#include "cli/figures.h"
#include "cli/inputs.h"
#include "report/page/dag_svg.h"

static const Option own_options[] = {
    {"out", "FILE", "the file to write (default: standard output)", false},
    {"format", "dot|svg", "the form (default: svg if FILE ends in .svg, else dot)", false},
    {"all", NULL, "also draw the priors' constants, and formulas that are only reported", false},
    {0}};

enum { AS_DOT, AS_SVG };
static const char *const format_names[] = {[AS_DOT] = "dot", [AS_SVG] = "svg", NULL};

static bool draw(Cli *cli, const Model *model, unsigned without, unsigned format)
{
    const MoveList *plan = model->graph ? plan_choose(model->arena, model->graph, without, cli->diags) : NULL;
    if (model->graph && !plan)
        return false;
    if (!model->graph)
        diag_warning(cli->diags, SPAN_NONE,
                     "without --data, the graph cannot show the updaters, or all that is observed");
    Dag *dag = dag_new(model->arena, model, plan, cli_has(cli, "all"));
    if (format == AS_SVG && dag->nodes->len > DAG_MOST_DRAWN) {
        diag_error(cli->diags, SPAN_NONE,
                   "the graph has %u names, and at most %d are drawn: give --format dot to Graphviz",
                   dag->nodes->len, DAG_MOST_DRAWN);
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == AS_SVG)
        dag_write_svg(dag, text);
    else
        dag_write_dot(dag, text);
    if (cli_has(cli, "out"))
        return figures_write(cli, cli_text(cli, "out"), text);
    fputs(text->str, stdout);
    return true;
}

static ExitStatus run_graph(Cli *cli)
{
    const char *out = cli_text(cli, "out");
    unsigned format =
        cli_choice(cli, "format", format_names, out && figures_has_ending(out, ".svg") ? AS_SVG : AS_DOT);
    if (out && !figures_has_ending(out, ".gv"))
        figures_require_ending(cli, "out", format == AS_SVG ? ".svg" : ".dot");
    SamplerOptions options = inputs_sampler_options(cli);
    FitInputs inputs;
    if (!inputs_load(cli, options.seed, &inputs))
        return EXIT_FAULT;
    inputs.model.data_optional = true;
    Model *model = model_compile(&inputs.model, cli->diags);
    bool ok = model && draw(cli, model, options.without, format);
    model_free(model);
    return ok ? EXIT_DONE : EXIT_FAULT;
}

const Command graph_command = {
    .name = "graph",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .about = "Draw the model's graph, with plates and updaters",
    .example = "bcpc graph broken_stick --data visits.csv --out graph.svg",
    .options = (const Option *const[]){model_options, own_options, overwrite_options, plan_options, NULL},
    .run = run_graph,
};
