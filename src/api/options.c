#include "api/options.h"

#include "diag/suggest.h"
#include "runtime/base/parallel.h"
#include "stats/diagnostics.h"

#include <inttypes.h>
#include <langinfo.h>
#include <math.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

const bcpc_option format_options[] = {{"format", "FORM", "table (default), csv, json or markdown", false},
                                      {0}};
const bcpc_option thread_options[] = {{"threads", "N", "threads to use (default: every processor)", false},
                                      {0}};
const bcpc_option overwrite_options[] = {{"overwrite", NULL, "replace files that exist", false}, {0}};

const bcpc_option *bcpc_option_at(const bcpc_command *command, size_t index)
{
    for (const bcpc_option *const *group = ((const Command *)command)->options; *group; group++)
        for (const bcpc_option *option = *group; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static const bcpc_option *find_option(const bcpc_job *job, const char *name, Suggestion *nearest)
{
    const bcpc_option *option = NULL;
    for (size_t k = 0; (option = bcpc_option_at(&job->command->help, k)) && strcmp(option->name, name) != 0;
         k++)
        if (nearest)
            suggestion_offer(nearest, option->name);
    return option;
}

static void add_argument(bcpc_job *job, const char *name, const char *value)
{
    static const bcpc_option operand = {"", "OPERAND", "", true};
    Suggestion nearest = suggestion_for(name ? name + strspn(name, "-") : "");
    const bcpc_option *option = name ? find_option(job, name, &nearest) : &operand;
    if (!option)
        job_misuse(job, "%s has no option %s%s%s", job->command->help.name, *name == '-' ? "" : "--", name,
                   nearest.name ? arena_printf(job->arena, "; did you mean --%s?", nearest.name) : "");
    else if (!name && !value)
        job_misuse(job, "an operand needs a value");
    else if (name && option->value && !(value && *value))
        job_misuse(job, "--%s needs a value: --%s %s", name, name, option->value);
    else if (!option->value && value)
        job_misuse(job, "--%s takes no value", name);
    else if (!option->repeats && option_has(job, name))
        job_misuse(job, "--%s is given more than once", name);
    else
        g_array_append_vals(job->arguments,
                            (Argument[]){{option, arena_printf(job->arena, "%s", value ? value : "")}}, 1);
}

bcpc_status bcpc_set(bcpc_job *job, const char *name, const char *value)
{
    if (job->outputs)
        job_misuse(job, "options cannot be set once the work has begun");
    if (!job->misused)
        add_argument(job, name, value);
    return job_return(job, BCPC_OK);
}

bool options_close(bcpc_job *job)
{
    const Command *command = job->command;
    job->operands = option_texts(job, "");
    job->operand_count = g_strv_length((char **)job->operands);
    if (!job->misused && job->operand_count > 0 && !*command->help.operands)
        job_misuse(job, "'%s' belongs to no option; a value with spaces needs quotes", job->operands[0]);
    if (!job->misused && job->operand_count == 0 && g_ascii_isalpha(*command->help.operands))
        job_misuse(job, "%s needs %s", command->help.name, command->help.operands);
    if (!job->misused && job->operand_count > 1 && !command->takes_more)
        job_misuse(job, "'%s' is one word too many: %s takes %s, and a value with spaces needs quotes",
                   job->operands[1], command->help.name, command->help.operands);
    if (strcmp(nl_langinfo(RADIXCHAR), ".") != 0)
        job_misuse(job, "numbers would be written with a decimal comma: set LC_NUMERIC to \"C\"");
    if (job->misused)
        return false;
    const bcpc_option *overwrite = find_option(job, "overwrite", NULL);
    job->outputs = outputs_new(job->arena, option_has(job, "overwrite"),
                               (overwrite ? overwrite : overwrite_options)->help);
    job->outputs->is_private = g_hash_table_size(job->attached) > 0;
    if (find_option(job, "format", NULL) == format_options)
        job->format = (TableFormat)option_choice(job, "format", table_format_names, FORMAT_TABLE);
    return true;
}

char *const *job_words(const bcpc_job *job)
{
    GPtrArray *words = arena_pointers(job->arena);
    g_ptr_array_add(words, "bcpc");
    g_ptr_array_add(words, (char *)job->command->help.name);
    for (guint k = 0; k < job->arguments->len; k++) {
        Argument argument = g_array_index(job->arguments, Argument, k);
        const char *name = argument.option->name;
        bool is_joined = *name && g_str_has_prefix(argument.value, "--");
        if (*name)
            g_ptr_array_add(words, is_joined ? arena_printf(job->arena, "--%s=%s", name, argument.value)
                                             : arena_printf(job->arena, "--%s", name));
        if (argument.option->value && !is_joined)
            g_ptr_array_add(words,
                            arena_printf(job->arena, "%s%s", !*name && *argument.value == '-' ? "./" : "",
                                         argument.value));
    }
    g_ptr_array_add(words, NULL);
    return (char *const *)words->pdata;
}

const char *const *option_texts(const bcpc_job *job, const char *name)
{
    const char **texts = ARENA_NEW(job->arena, const char *, job->arguments->len + 1);
    size_t count = 0;
    for (size_t k = 0; k < job->arguments->len; k++) {
        const Argument *given = &g_array_index(job->arguments, Argument, k);
        if (strcmp(given->option->name, name) == 0)
            texts[count++] = given->value;
    }
    return texts;
}

const char *option_text(const bcpc_job *job, const char *name)
{
    return *option_texts(job, name);
}

bool option_has(const bcpc_job *job, const char *name)
{
    return option_text(job, name) != NULL;
}

const char *option_joined(const bcpc_job *job, const char *name)
{
    const char *const *texts = option_texts(job, name);
    return *texts ? arena_adopt(job->arena, g_strjoinv(",", (char **)texts), g_free) : NULL;
}

uint64_t option_count(bcpc_job *job, const char *name, uint64_t least, uint64_t most, uint64_t fallback)
{
    const char *text = option_text(job, name);
    guint64 count = fallback;
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, &count, NULL))
        return count;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end); /* R writes 100000 as 1e+05 */
    if (!*end && number == floor(number) && number >= (double)least && number <= fmin((double)most, 1e15))
        return (uint64_t)number;
    job_misuse(job, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least, most,
               text);
    return fallback;
}

double option_positive(bcpc_job *job, const char *name, double most, double fallback)
{
    const char *text = option_text(job, name);
    if (!text)
        return fallback;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (!*end && number > 0 && number <= most)
        return number;
    job_misuse(job, "--%s takes a number above 0 and up to %g, not '%s'", name, most, text);
    return fallback;
}

double option_seconds(bcpc_job *job, const char *name, double fallback)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    const char *text = option_text(job, name);
    if (!text)
        return fallback;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    for (size_t k = 0; k < G_N_ELEMENTS(units); k++)
        if (strcmp(end, units[k].suffix) == 0 && number > 0 && isfinite(number * units[k].seconds))
            return number * units[k].seconds;
    job_misuse(job, "--%s takes a time such as 90 (seconds), 30m or 2h, not '%s'", name, text);
    return fallback;
}

static unsigned find_choice(bcpc_job *job, const char *name, const char *text, const char *const *choices,
                            unsigned fallback)
{
    for (unsigned k = 0; choices[k]; k++)
        if (g_ascii_strcasecmp(choices[k], text) == 0)
            return k;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    job_misuse(job, "--%s cannot be '%s'; the choices are %s", name, text, list);
    return fallback;
}

unsigned option_choice(bcpc_job *job, const char *name, const char *const *choices, unsigned fallback)
{
    const char *text = option_text(job, name);
    return text ? find_choice(job, name, text, choices, fallback) : fallback;
}

unsigned option_choices(bcpc_job *job, const char *name, const char *const *choices)
{
    const char *text = option_joined(job, name);
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    unsigned bits = 0;
    for (char **word = words; *word; word++)
        bits |= 1U << find_choice(job, name, g_strstrip(*word), choices, 0);
    return bits;
}

const bcpc_option level_options[] = {
    {"level", "P", "the level of intervals, as 0.9 or 90 (default: 0.95)", false}, {0}};

/* From 1 to 50 it could be the percentage that is left out. */
double option_level(bcpc_job *job)
{
    double level = option_positive(job, "level", 99.9999, USUAL_LEVEL);
    if (level >= 1 && level < 50)
        job_misuse(job, "--level takes a probability, as 0.9, or a percentage from 50, as 90");
    return level >= 1 ? level / 100 : level;
}

uint32_t option_threads(bcpc_job *job)
{
    return (uint32_t)option_count(job, "threads", 1, MAX_THREADS, parallel_processors());
}
