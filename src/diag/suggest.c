#include "diag/suggest.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

static char fold(char letter)
{
    return letter == '_' ? '.' : g_ascii_tolower(letter);
}

/* Insertions, deletions, substitutions and swaps of neighbours (optimal string alignment). */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

/* SIZE_MAX for names that are not alike. */
static size_t distance_if_alike(const char *a, const char *b)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    size_t longer = MAX(a_length, b_length);
    if (longer > LONGEST_COMPARED)
        return g_ascii_strcasecmp(a, b) == 0 ? 0 : SIZE_MAX;
    size_t slips = count_slips(a, a_length, b, b_length);
    return slips <= (longer + 1) / 3 ? slips : SIZE_MAX;
}

Suggestion suggestion_for(const char *typed)
{
    return (Suggestion){.typed = typed, .distance = SIZE_MAX};
}

void suggestion_offer(Suggestion *best, const char *name)
{
    size_t distance = distance_if_alike(best->typed, name);
    if (distance < best->distance) {
        best->name = name;
        best->distance = distance;
    }
}

bool names_resemble(const char *a, const char *b)
{
    return distance_if_alike(a, b) != SIZE_MAX;
}
