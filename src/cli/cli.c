#include "cli/cli.h"

#include "diag/suggest.h"
#include "runtime/base/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_THREADS = 1024 };

const Option format_options[] = {{"format", "FORM", "table (default), csv, json or markdown", false}, {0}};
const Option thread_options[] = {{"threads", "N", "threads to use (default: every processor)", false}, {0}};
const Option overwrite_options[] = {{"overwrite", NULL, "replace files that exist", false}, {0}};

void cli_misuse(Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_verror(cli->diags, SPAN_NONE, format, arguments);
    va_end(arguments);
    cli->misused = true;
}

static const Option *find_option(Cli *cli, const char *word)
{
    const char *name = word + strspn(word, "-");
    Suggestion nearest = suggestion_for(name);
    for (const Option *const *group = cli->command->options; *group; group++)
        for (const Option *option = *group; option->name; option++) {
            if (name == word + 2 && strcmp(option->name, name) == 0)
                return option;
            suggestion_offer(&nearest, option->name);
        }
    if (nearest.name)
        cli_misuse(cli, "%s has no option %s; did you mean --%s?", cli->command->name, word, nearest.name);
    else
        cli_misuse(cli, "%s has no option %s", cli->command->name, word);
    return NULL;
}

/* Returns how many words the option takes. */
static size_t parse_option(Cli *cli, char *const *words)
{
    size_t length = strcspn(words[0], "="), taken = 1;
    const Option *option = find_option(cli, arena_printf(cli->arena, "%.*s", (int)length, words[0]));
    if (!option)
        return taken;
    Given given = {option, words[0][length] ? words[0] + length + 1 : NULL};
    if (option->value && !given.value && words[1] && !g_str_has_prefix(words[1], "--"))
        given.value = words[taken++];
    if (option->value && !(given.value && *given.value))
        cli_misuse(cli, "--%s needs a value: --%s %s", option->name, option->name, option->value);
    else if (!option->value && given.value)
        cli_misuse(cli, "--%s takes no value", option->name);
    else if (!option->repeats && cli_has(cli, option->name))
        cli_misuse(cli, "--%s is given more than once", option->name);
    g_array_append_val(cli->given, given);
    return taken;
}

static const char *overwrite_help(const Command *command)
{
    for (const Option *const *group = command->options; *group; group++)
        for (const Option *option = *group; option->name; option++)
            if (strcmp(option->name, "overwrite") == 0)
                return option->help;
    return overwrite_options->help;
}

bool cli_parse(Cli *cli, char *const *words)
{
    bool options_ended = false;
    while (*words && !cli->misused) {
        if (options_ended || **words != '-') {
            g_array_append_vals(cli->operands, words++, 1);
        } else if (strcmp(*words, "--") == 0) {
            options_ended = true;
            words++;
        } else {
            words += parse_option(cli, words);
        }
    }
    const Command *command = cli->command;
    if (!cli->misused && cli->operands->len < command->least_operands)
        cli_misuse(cli, "%s needs %s", command->name, command->operands);
    if (!cli->misused && cli->operands->len > command->most_operands)
        cli_misuse(cli, "'%s' is one word too many: %s takes %s, and a value with spaces needs quotes",
                   cli_operand(cli, command->most_operands), command->name, command->operands);
    cli->outputs = outputs_new(cli->arena, cli_has(cli, "overwrite"), overwrite_help(command));
    return !cli->misused;
}

const char *cli_operand(const Cli *cli, size_t index)
{
    return index < cli->operands->len ? g_array_index(cli->operands, const char *, index) : NULL;
}

const char *const *cli_texts(const Cli *cli, const char *name)
{
    const char **texts = ARENA_NEW(cli->arena, const char *, cli->given->len + 1);
    size_t count = 0;
    for (size_t k = 0; k < cli->given->len; k++) {
        const Given *given = &g_array_index(cli->given, Given, k);
        if (strcmp(given->option->name, name) == 0)
            texts[count++] = given->value ? given->value : "";
    }
    return texts;
}

const char *cli_text(const Cli *cli, const char *name)
{
    return *cli_texts(cli, name);
}

bool cli_has(const Cli *cli, const char *name)
{
    return cli_text(cli, name) != NULL;
}

const char *cli_joined(const Cli *cli, const char *name)
{
    const char *const *texts = cli_texts(cli, name);
    return *texts ? arena_adopt(cli->arena, g_strjoinv(",", (char **)texts), g_free) : NULL;
}

uint64_t cli_count(Cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t fallback)
{
    const char *text = cli_text(cli, name);
    guint64 count = fallback;
    if (!text || g_ascii_string_to_unsigned(text, 10, least, most, &count, NULL))
        return count;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end); /* R writes 100000 as 1e+05 */
    if (!*end && number == floor(number) && number >= (double)least && number <= fmin((double)most, 1e15))
        return (uint64_t)number;
    cli_misuse(cli, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, least, most,
               text);
    return fallback;
}

double cli_positive(Cli *cli, const char *name, double most, double fallback)
{
    const char *text = cli_text(cli, name);
    if (!text)
        return fallback;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    if (!*end && number > 0 && number <= most)
        return number;
    cli_misuse(cli, "--%s takes a number above 0 and up to %g, not '%s'", name, most, text);
    return fallback;
}

double cli_seconds(Cli *cli, const char *name, double fallback)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    const char *text = cli_text(cli, name);
    if (!text)
        return fallback;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    for (size_t k = 0; k < G_N_ELEMENTS(units); k++)
        if (strcmp(end, units[k].suffix) == 0 && number > 0 && isfinite(number * units[k].seconds))
            return number * units[k].seconds;
    cli_misuse(cli, "--%s takes a time such as 90 (seconds), 30m or 2h, not '%s'", name, text);
    return fallback;
}

static unsigned find_choice(Cli *cli, const char *name, const char *text, const char *const *choices,
                            unsigned fallback)
{
    for (unsigned k = 0; choices[k]; k++)
        if (g_ascii_strcasecmp(choices[k], text) == 0)
            return k;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    cli_misuse(cli, "--%s cannot be '%s'; the choices are %s", name, text, list);
    return fallback;
}

unsigned cli_choice(Cli *cli, const char *name, const char *const *choices, unsigned fallback)
{
    const char *text = cli_text(cli, name);
    return text ? find_choice(cli, name, text, choices, fallback) : fallback;
}

unsigned cli_choices(Cli *cli, const char *name, const char *const *choices)
{
    const char *text = cli_joined(cli, name);
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    unsigned bits = 0;
    for (char **word = words; *word; word++)
        bits |= 1U << find_choice(cli, name, g_strstrip(*word), choices, 0);
    return bits;
}

TableFormat cli_format(Cli *cli)
{
    return (TableFormat)cli_choice(cli, "format", table_format_names, FORMAT_TABLE);
}

uint32_t cli_threads(Cli *cli)
{
    return (uint32_t)cli_count(cli, "threads", 1, MAX_THREADS, parallel_processors());
}
