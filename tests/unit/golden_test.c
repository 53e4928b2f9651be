/* A file of tests/golden is a list of cases. Each has a title after "=== ", a model, and then parts that
 * begin with "--- ": data, more (data), set, where, prior, expr, inits, monitor, one of the options
 * jags, bugs, prior-only and no-data, and last "gives", with the messages and any graph. */
#include "runtime/math/func/function.h"
#include "tests/support/golden.h"
#include "tests/support/model.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    TestModel text;
    const char *inits, *monitor;
} Case;

static void add_option(const char **options, const char *text)
{
    while (*options)
        options++;
    *options = text;
}

static void read_part(Case *c, char *part)
{
    size_t length = strcspn(part, "\n");
    const char *text = g_strchomp(part + length + (part[length] != '\0'));
    part[length] = '\0';
    const struct {
        const char *name;
        const char **place;
    } places[] = {{"data", &c->text.data}, {"more", &c->text.more_data}, {"where", &c->text.where},
                  {"set", c->text.sets},   {"prior", c->text.priors},    {"expr", c->text.expressions},
                  {"inits", &c->inits},    {"monitor", &c->monitor}};
    for (size_t k = 0; k < G_N_ELEMENTS(places); k++)
        if (strcmp(part, places[k].name) == 0)
            add_option(places[k].place, text);
    if (strcmp(part, "jags") == 0 || strcmp(part, "bugs") == 0)
        c->text.dialect = *part == 'j' ? DIALECT_JAGS : DIALECT_BUGS;
    c->text.prior_only |= strcmp(part, "prior-only") == 0;
    c->text.data_optional |= strcmp(part, "no-data") == 0;
}

static void use_model(const Case *c, const Model *model, FILE *out)
{
    Diags *diags = diags_new();
    SlotList monitors;
    if (c->inits)
        model_read_inits(model, source_from_text(model->arena, "inits", c->inits),
                         ARENA_NEW(model->arena, double, model->graph->slot_count), diags);
    if (c->monitor)
        model_find_monitors(model, source_from_text(model->arena, "--monitor", c->monitor), &monitors, diags);
    diags_print(diags, out);
    diags_free(diags);
}

static void run_case(const char *input, bool dumps, FILE *out)
{
    g_auto(GStrv) parts = g_strsplit(strchr(input, '\n') + 1, "\n--- ", -1);
    Case c = {.text.model = parts[0]};
    for (char **part = parts + 1; *part; part++)
        read_part(&c, *part);
    const char *messages = NULL;
    const Model *model = test_compile(c.text, &messages);
    fprintf(out, "\n=== %s\n--- gives\n%s", input, messages);
    if (model && model->graph)
        use_model(&c, model, out);
    if (model && dumps)
        graph_dump(model->graph, out);
    else if (model)
        fputs("(compiles)\n", out);
}

static void check_cases(const char *path, bool dumps)
{
    g_autofree char *old = golden_read(path);
    g_auto(GStrv) cases = g_strsplit(old, "\n=== ", -1);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fputs(cases[0], out);
    for (char **input = cases + 1; *input; input++) {
        char *end = strstr(*input, "\n--- gives");
        if (end)
            *end = '\0';
        run_case(g_strchomp(*input), dumps, out);
    }
    fclose(out);
    golden_check(path, text);
    free(text);
}

Test(golden, graphs)
{
    check_cases("tests/golden/graphs.txt", true);
}

Test(golden, faults_of_the_text)
{
    check_cases("tests/golden/text_faults.txt", false);
}

Test(golden, faults_of_the_data)
{
    check_cases("tests/golden/data_faults.txt", false);
}

Test(golden, faults_of_the_options)
{
    check_cases("tests/golden/option_faults.txt", false);
}

static void append_names(GString *table, const char *name, const char *alias, const char *arguments)
{
    g_string_append_printf(table, "| `%s(%s)`", name, arguments);
    if (alias)
        g_string_append_printf(table, ", or `%s`", alias);
}

static void append_distributions(GString *table)
{
    static const char *const marks[] = {"", "[]", "[,]"}, *const values[] = {"", " vector", " matrix"};
    g_string_append(table, "| Distribution | Value | Meaning | `T(,)` | `p`, `q` |\n|-|-|-|-|-|\n");
    for (DistId id = 0; id < DIST_COUNT; id++) {
        const Dist *dist = dist_get(id);
        g_autoptr(GString) list = g_string_new(NULL);
        for (size_t k = 0; k < dist->param_count; k++)
            g_string_append_printf(list, "%s%s%s", k ? ", " : "", dist->params[k].name,
                                   marks[dist->params[k].rank]);
        append_names(table, dist->name, dist->alias, list->str);
        g_string_append_printf(table, " | %s%s | %s | %s | %s |\n", dist->discrete ? "discrete" : "real",
                               values[dist->rank], dist->about, dist->truncatable ? "yes" : "",
                               dist->log_tail ? "yes" : "");
    }
}

static void append_functions(GString *table, FunctionForm form)
{
    g_string_append(table, "| Function | Gives |\n|-|-|\n");
    for (FunctionId id = 0; id < FUNCTION_COUNT; id++) {
        const Function *function = function_get(id);
        if (!function->arguments || function->form != form)
            continue;
        append_names(table, function->name, function->alias, function->arguments);
        g_string_append_printf(table, " | %s%s |\n", function->about,
                               function->takes_na_rm ? "; takes `na.rm`" : "");
    }
}

/* The lines from the comment that names a table to the next blank line are the table. */
static void replace_table(GString *page, const char *name, GString *table)
{
    g_autofree char *mark = g_strdup_printf("<!-- make golden: %s -->\n", name);
    const char *start = strstr(page->str, mark);
    cr_assert_not_null(start, "the manual lacks %s", mark);
    start += strlen(mark);
    gssize at = start - page->str, length = strstr(start - 1, "\n\n") + 1 - start;
    g_string_insert(g_string_erase(page, at, length), at, table->str);
    g_string_truncate(table, 0);
}

Test(golden, the_manual_lists_every_distribution_and_function)
{
    static const char *const forms[] = {"elementwise", "reductions", "arrays", "columns"};
    g_autofree char *old = golden_read("docs/language.md");
    g_autoptr(GString) page = g_string_new(old);
    g_autoptr(GString) table = g_string_new(NULL);
    append_distributions(table);
    replace_table(page, "distributions", table);
    for (FunctionForm form = 0; form < G_N_ELEMENTS(forms); form++) {
        append_functions(table, form);
        replace_table(page, forms[form], table);
    }
    golden_check("docs/language.md", page->str);
}
