#include "report/page/provenance.h"

#include "diag/text.h"
#include "report/longitudinal/naming.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_RANGES = 25, COMMAND_WIDTH = 96, LONGEST_LISTING = 200000 };

static bool same_sources(const Source *a, size_t a_count, const Source *b, size_t b_count)
{
    bool same = a_count == b_count;
    for (size_t k = 0; same && k < a_count; k++)
        same = a[k].length == b[k].length && memcmp(a[k].text, b[k].text, a[k].length) == 0;
    return same;
}

/* Two runs of one file may keep different columns of it. */
static bool same_selection(const Selection *a, const Selection *b)
{
    return g_strcmp0(a->dataset->origin, b->dataset->origin) == 0 &&
           g_strcmp0(a->condition, b->condition) == 0;
}

bool provenance_same_data(const Fitted *a, const Fitted *b)
{
    bool same = a->observed->dataset_count == b->observed->dataset_count;
    for (size_t k = 0; same && k < a->observed->dataset_count; k++)
        same = same_selection(&a->observed->selections[k], &b->observed->selections[k]);
    const ModelInputs *x = &a->run->inputs.model, *y = &b->run->inputs.model;
    return same && same_sources(x->sets, x->set_count, y->sets, y->set_count);
}

static const Selection *first_table(const Model *model)
{
    for (size_t k = 0; k < model->dataset_count; k++)
        if (model->selections[k].dataset->is_table)
            return &model->selections[k];
    return NULL;
}

/* "rows 2 to 5, 9", counting from the first row of data. */
static const char *rows_text(Arena *arena, const bool *marked, uint32_t count)
{
    GString *text = text_new(arena, NULL);
    uint32_t ranges = 0, unlisted = 0;
    for (uint32_t row = 0, end = 1; row < count; row = end++) {
        while (marked[row] && end < count && marked[end])
            end++;
        if (marked[row] && ranges++ >= MOST_RANGES)
            unlisted += end - row;
        else if (marked[row])
            g_string_append_printf(text, end > row + 1 ? "%s%u–%u" : "%s%u", text->len ? ", " : "", row + 1,
                                   end);
    }
    if (unlisted > 0)
        g_string_append_printf(text, " and %u more", unlisted);
    return text->str;
}

static void write_file(Page *page, const Selection *selection, bool discreet)
{
    const Dataset *dataset = selection->dataset;
    if (!dataset->is_table) {
        page_paragraph(page, "%s gave %u arrays.", dataset->name, dataset->count);
        return;
    }
    uint32_t all = selection->file_row_count, kept = dataset->row_count;
    if (kept == all) {
        page_paragraph(page, "%s has %u rows, and none was dropped.", dataset->name, all);
        return;
    }
    if (discreet) {
        page_paragraph(page, "%s has %u rows, of which a condition kept %u.", dataset->name, all, kept);
        return;
    }
    bool *dropped = memset(ARENA_NEW(page->arena, bool, all), true, all);
    for (uint32_t row = 0; row < kept; row++)
        dropped[selection->rows[row]] = false;
    page_paragraph(page, "%s has %u rows. The condition %s kept %u and dropped %u: rows %s.", dataset->name,
                   all, selection->condition, kept, all - kept, rows_text(page->arena, dropped, all));
}

static void write_outcome(Page *page, const Fitted *fitted, const Variable *variable)
{
    const Model *model = fitted->observed;
    const Graph *graph = model->graph;
    const Selection *table = first_table(model);
    bool *rows = ARENA_NEW(page->arena, bool, table ? table->file_row_count : 0);
    uint32_t observed = 0, censored = 0, missing = 0, placed = 0;
    for (Slot slot = variable->first; slot < variable->first + variable->length; slot++) {
        observed += graph->slot_kind[slot] == SLOT_OBSERVED;
        if (graph->slot_kind[slot] != SLOT_UNKNOWN)
            continue;
        if (graph_slot_shape(graph, slot)->bounds == BOUNDS_CENSORED) {
            censored++;
            continue;
        }
        missing++;
        uint32_t row = model_node_row(model, graph->slot_node[slot]);
        if (table && row != ROW_NONE && !fitted->hidden)
            placed += rows[table->rows[row]] = true;
    }
    if (observed == 0)
        return;
    Arena *arena = page->arena;
    const TimeSeries *series = cohort_series_of(fitted->cohort, variable->name);
    page_paragraph(page, "%s: %u observed%s, and %s missing%s%s.",
                   series ? series->label : naming_by_text(arena, model, variable->name), observed,
                   censored ? arena_printf(arena, ", %u censored", censored) : "",
                   missing ? arena_printf(arena, "%u", missing) : "none", placed ? ", in rows " : "",
                   placed ? rows_text(arena, rows, table->file_row_count) : "");
}

static void write_subjects(Page *page, const Fitted *fitted)
{
    const char *column = fitted->cohort->subject_label;
    guint kept = fitted->cohort->ids->len;
    json_int_t all = json_integer_value(
        json_object_get(json_object_get(fitted->run->manifest, "distinct_in_file"), column));
    if (all > kept)
        page_paragraph(page,
                       "Of the %u subjects (%s) in the file, %u were dropped, by the condition or for want "
                       "of any outcome. The fit is of the other %u.",
                       (guint)all, column, (guint)all - kept, kept);
    else
        page_paragraph(page, "%u subjects (%s) have an observed outcome.", kept, column);
}

void provenance_write_data(Page *page, const Fitted *fitted)
{
    const Model *model = fitted->observed;
    if (model->dataset_count == 0)
        page_paragraph(page, "No data file was given.");
    if (fitted->cohort->subject_label)
        write_subjects(page, fitted);
    for (size_t k = 0; k < model->dataset_count; k++)
        write_file(page, &model->selections[k], fitted->hidden != NULL);
    for (uint32_t v = 0; v < model->graph->variable_count; v++)
        write_outcome(page, fitted, &model->graph->variables[v]);
}

static void append_word(GString *text, size_t *line, const char *word)
{
    if (g_str_has_prefix(word, "--") && text->len - *line > COMMAND_WIDTH - 30) {
        *line = text->len;
        g_string_append(text, " \\\n   ");
    }
    text_append_word(text, word);
}

/* 1 or 2 for the words of an option that sets a run's length, else 0. */
static size_t length_words(const char *word)
{
    static const char *const options[] = {"--iter", "--thin", "--max-time", NULL};
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    return g_strv_contains(options, name) ? 1 + !strchr(word, '=') : 0;
}

/* With `exact`, the first command is given the length that the run came to. */
static void append_command(GString *text, const Run *run, size_t number, bool exact)
{
    const json_t *words = json_array_get(json_object_get(run->manifest, "commands"), number);
    size_t line = text->len;
    bool seeded = number > 0;
    g_string_append(text, "bcpc");
    for (size_t k = 1; k < json_array_size(words); k++) {
        const char *word = json_string_value(json_array_get(words, k));
        word = word ? word : "";
        seeded |= strcmp(word, "--seed") == 0 || g_str_has_prefix(word, "--seed=");
        /* The page may be shared, and where the run lies is no part of it. */
        bool is_folder = g_strcmp0(json_string_value(json_array_get(words, k - 1)), "--out") == 0;
        g_autofree char *last = g_path_get_basename(word);
        word = is_folder && g_path_is_absolute(word) ? last : word;
        if (exact && length_words(word) > 0)
            k += length_words(word) - 1;
        else
            append_word(text, &line, word);
    }
    if (!seeded)
        g_string_append_printf(text, " --seed %" PRIu64, run->options.sampler.seed);
    if (exact)
        g_string_append_printf(text, " --iter %" PRIu64, run->iterations);
    if (exact && run->monitored->stride > 1)
        g_string_append_printf(text, " --thin %" PRIu64, run->monitored->stride);
    g_string_append_c(text, '\n');
}

static void write_commands(Page *page, const Run *run)
{
    size_t count = json_array_size(json_object_get(run->manifest, "commands"));
    /* Where a resumed run ends may depend on where the clock stopped it before. */
    bool repeatable = count == 1 && run->finished && fit_may_end_at(&run->options, run->iterations);
    if (!repeatable) {
        GString *typed = text_new(page->arena, NULL);
        for (size_t c = 0; c < count; c++)
            append_command(typed, run, c, false);
        page_paragraph(page,
                       "This run was cut short or resumed, so what made it may end elsewhere another time:");
        page_listing(page, typed->str);
    }
    const char *version = json_string_value(json_object_get(run->manifest, "version"));
    GString *command = text_new(page->arena, NULL);
    append_command(command, run, 0, !repeatable);
    page_paragraph(page, "With bcpc %s and the same files, this gives the same draws%s:",
                   version ? version : BCPC_VERSION, repeatable ? "" : " of the monitored nodes");
    page_listing(page, command->str);
}

static void write_source(Page *page, const Source *source, bool open)
{
    page_fold(page, source->name, open);
    if (source->length <= LONGEST_LISTING)
        page_listing(page, source->text);
    else
        page_paragraph(page, "It is too long to show here. The run's folder has a copy.");
    page_unfold(page);
}

void provenance_write_recipe(Page *page, const Fitted *fitted)
{
    const ModelInputs *inputs = &fitted->run->inputs.model;
    if (fitted->hidden)
        page_paragraph(page, "The command is left out, since it may name a subject.");
    else
        write_commands(page, fitted->run);
    write_source(page, inputs->model, true);
    for (size_t k = 0; k < inputs->prior_count && !fitted->hidden; k++)
        if (!g_str_has_prefix(inputs->priors[k].name, "--"))
            write_source(page, &inputs->priors[k], true);
}
