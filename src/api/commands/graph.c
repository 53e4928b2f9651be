#include "api/commands/commands.h"
#include "api/figures.h"
#include "api/inputs.h"
#include "report/page/dag_svg.h"

static const bcpc_option own_options[] = {
    {"out", "FILE", "the file to write (default: standard output)", false},
    {"format", "dot|svg", "the form (default: svg if FILE ends in .svg, else dot)", false},
    {"all", NULL, "also draw the priors' constants, and formulas that are only reported", false},
    {0}};

enum { AS_DOT, AS_SVG };
static const char *const format_names[] = {[AS_DOT] = "dot", [AS_SVG] = "svg", NULL};

static bool draw(bcpc_job *job, const Model *model, unsigned without, unsigned format)
{
    const MoveList *plan = model->graph ? plan_choose(model->arena, model->graph, without, job->diags) : NULL;
    if (model->graph && !plan)
        return false;
    if (!model->graph)
        diag_warning(job->diags, SPAN_NONE,
                     "without --data, the graph cannot show the updaters, or all that is observed");
    Dag *dag = dag_new(model->arena, model, plan, option_has(job, "all"));
    if (format == AS_SVG && dag->nodes->len > DAG_MOST_DRAWN) {
        diag_error(job->diags, SPAN_NONE,
                   "the graph has %u names, and at most %d are drawn: give --format dot to Graphviz",
                   dag->nodes->len, DAG_MOST_DRAWN);
        return false;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == AS_SVG)
        dag_write_svg(dag, text);
    else
        dag_write_dot(dag, text);
    if (option_has(job, "out"))
        return figures_write(job, option_text(job, "out"), text);
    fputs(text->str, job->out);
    return true;
}

static bcpc_status run_graph(bcpc_job *job)
{
    const char *out = option_text(job, "out");
    unsigned format =
        option_choice(job, "format", format_names, out && figures_has_ending(out, ".svg") ? AS_SVG : AS_DOT);
    if (out && !figures_has_ending(out, ".gv"))
        figures_require_ending(job, "out", format == AS_SVG ? ".svg" : ".dot");
    SamplerOptions options = inputs_sampler_options(job);
    const Model *model = inputs_compile(job, options.seed, true, NULL);
    return model && draw(job, model, options.without, format) ? BCPC_OK : BCPC_FAULT;
}

const Command graph_command = {
    .help.name = "graph",
    .help.operands = "MODEL",
    .help.about = "Draw the model's graph, with plates and updaters",
    .help.example = "bcpc graph broken_stick --data visits.csv --out graph.svg",
    .options =
        (const bcpc_option *const[]){model_options, own_options, overwrite_options, plan_options, NULL},
    .run = run_graph,
};
