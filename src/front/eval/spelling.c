#include "front/eval/spelling.h"

#include "data/date.h"
#include "front/eval/fault.h"

#include <float.h>
#include <string.h>

char *spelling_plain_form(const char *text)
{
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_NFKC);
    char *plain = g_utf8_casefold(composed ? composed : text, -1);
    if (g_str_has_suffix(plain, "."))
        plain[strlen(plain) - 1] = '\0';
    return plain;
}

/* What two spellings of one level would share, as 007 and 7 do. The caller frees it. */
static char *level_key(const char *label, bool exact)
{
    char *end = NULL;
    double number = g_ascii_strtod(label, &end);
    if (end > label && !*end && strlen(label) <= DBL_DIG)
        return g_strdup_printf("%a", number);
    return exact ? g_strdup(label) : spelling_plain_form(label);
}

/* A date is the same in any spelling. */
static char *level_identity(const char *label)
{
    DateReadings date = date_read(label);
    return date.day_first == date.month_first || isnan(date.day_first) != isnan(date.month_first)
               ? g_strdup_printf("date %a", fmax(date.day_first, date.month_first))
               : g_strdup(label);
}

bool spelling_match_levels(Evaluator *ev, const Term *call, Levels own, Levels fitted, uint32_t *numbers)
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
            diag_note(fault(ev, call->ast->span,
                            "%s has '%s' in the new data, which may or may not mean the fitted '%s'",
                            text_of_term(ev, call->args[0]), own.labels[k], other),
                      SPAN_NONE, "if it does, spell them alike; if not, give it another name");
            return false;
        }
    }
    return true;
}
