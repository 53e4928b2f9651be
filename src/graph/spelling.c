#include "graph/spelling.h"

#include "data/date.h"
#include "graph/fault.h"

#include <float.h>
#include <string.h>

/* Without case, width, the way that accents are encoded, or a last full stop. The caller frees it. */
static char *plain_form(const char *text)
{
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    char *plain = g_utf8_casefold(composed ? composed : text, -1);
    if (g_str_has_suffix(plain, "."))
        plain[strlen(plain) - 1] = '\0';
    return plain;
}

static bool look_the_same(const char *a, const char *b)
{
    g_autofree char *first = g_utf8_normalize(a, -1, G_NORMALIZE_NFC);
    g_autofree char *second = g_utf8_normalize(b, -1, G_NORMALIZE_NFC);
    return g_strcmp0(first, second) == 0;
}

static bool refuse(Unroller *u, const Term *use, uint32_t row, const char *other)
{
    const Term *column = use->args[0];
    const Given *given = column->symbol->given;
    Diag *diag = fault(u, fault_data_span(u, given, row), "%s has '%s' here, which may or may not mean '%s'",
                       given->array.name, given->array.texts[row], other);
    if (look_the_same(given->array.texts[row], other))
        diag_note(diag, SPAN_NONE, "the two encode an accent in different ways");
    diag_note(diag, use->ast->span, "it is used here");
    diag_note(diag, SPAN_NONE,
              "if it does, spell them alike; if not, use factor(%s, exact = TRUE) in its place",
              column->ast->name);
    return false;
}

/* Numbers and dates may have texts too, but are not words. */
static const DataArray *words_of(const Unroller *u, const Term *use)
{
    const DataArray *array = &use->args[0]->symbol->given->array;
    return array->fault && !use->exact && !u->in.was_fitted ? array : NULL;
}

/* `spellings` maps plain forms to texts. With `learns`, it gains those of the rows. */
static bool check_rows(Unroller *u, const Term *use, GHashTable *spellings, bool learns)
{
    const DataArray *array = words_of(u, use);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t row = 0; array && row < array->length; row++) {
        const char *text = array->texts[row];
        if (!text || !g_hash_table_add(seen, (char *)text))
            continue;
        g_autofree char *plain = plain_form(text);
        const char *other = g_hash_table_lookup(spellings, plain);
        if (other && strcmp(other, text) != 0)
            return refuse(u, use, row, other);
        if (learns)
            g_hash_table_insert(spellings, g_steal_pointer(&plain), (char *)text);
    }
    return true;
}

bool spelling_check_levels(Unroller *u, const Term *call)
{
    g_autoptr(GHashTable) spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return check_rows(u, call, spellings, true);
}

bool spelling_check_comparison(Unroller *u, const Term *comparison)
{
    const char *wanted = comparison->args[1]->ast->name;
    g_autoptr(GHashTable) spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_insert(spellings, plain_form(wanted), (char *)wanted);
    return check_rows(u, comparison, spellings, false);
}

/* What two spellings of one level would share, as 007 and 7 do. The caller frees it. */
static char *level_key(const char *label, bool exact)
{
    char *end = NULL;
    double number = g_ascii_strtod(label, &end);
    if (end > label && !*end && strlen(label) <= DBL_DIG)
        return g_strdup_printf("%a", number);
    return exact ? g_strdup(label) : plain_form(label);
}

/* A date is the same in any spelling. */
static char *level_identity(const char *label)
{
    DateReadings date = date_read(label);
    return date.day_first == date.month_first || isnan(date.day_first) != isnan(date.month_first)
               ? g_strdup_printf("date %a", fmax(date.day_first, date.month_first))
               : g_strdup(label);
}

bool spelling_match_levels(Unroller *u, const Term *call, Levels own, Levels fitted, uint32_t *numbers)
{
    g_autoptr(GHashTable) same = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) alike = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t k = 0; k < fitted.count; k++) {
        g_hash_table_insert(same, level_identity(fitted.labels[k]), (void *)&fitted.labels[k]);
        g_hash_table_insert(same, g_strdup(fitted.labels[k]), (void *)&fitted.labels[k]);
        g_hash_table_insert(alike, level_key(fitted.labels[k], call->exact), (char *)fitted.labels[k]);
    }
    for (uint32_t k = 0; k < own.count; k++) {
        g_autofree char *identity = level_identity(own.labels[k]),
                        *key = level_key(own.labels[k], call->exact);
        const char *const *found = g_hash_table_lookup(same, own.labels[k]);
        found = found ? found : g_hash_table_lookup(same, identity);
        numbers[k] = found ? (uint32_t)(found - fitted.labels) : LEVEL_NONE;
        const char *other = found ? NULL : g_hash_table_lookup(alike, key);
        if (other) {
            diag_note(fault(u, call->ast->span,
                            "%s has '%s' in the new data, which may or may not mean the fitted '%s'",
                            text_of_term(u, call->args[0]), own.labels[k], other),
                      SPAN_NONE, "if it does, spell them alike; if not, give it another name");
            return false;
        }
    }
    return true;
}
