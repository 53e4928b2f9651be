/* suggest.h: the known name that a misspelt one most likely meant.
 *
 *     Suggestion best = suggestion_for("dnrom");
 *     for (...)
 *         suggestion_offer(&best, known_name);
 *     if (best.name) ... */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *typed;
    const char *name; /* the nearest that was offered and resembles `typed`, or NULL; the first wins a tie */
    size_t distance;
} Suggestion;

Suggestion suggestion_for(const char *typed);
void suggestion_offer(Suggestion *best, const char *name);

/* Whether two names differ only in case, in "." for "_", or by about one slip in three letters.
 * Names of one letter resemble each other only by case. */
bool names_resemble(const char *a, const char *b);
