#include "tests/support/dist_reference.h"

#include <criterion/criterion.h>

static size_t read_numbers(const char *text, double *out)
{
    for (size_t count = 0;; count++) {
        char *end = NULL;
        double number = g_ascii_strtod(text, &end);
        if (end == text)
            return count;
        cr_assert(count < REFERENCE_MAX_NUMBERS);
        out[count] = number;
        text = end;
    }
}

GArray *dist_references(const Dist *dist)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents("tests/data/dist_reference.txt", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *prefix = g_strconcat(dist->name, " ", NULL);
    GArray *references = g_array_new(false, false, sizeof(DistReference));
    for (size_t line = 0; lines[line]; line++) {
        if (!g_str_has_prefix(lines[line], prefix))
            continue;
        g_auto(GStrv) fields = g_strsplit(lines[line], "|", -1);
        g_auto(GStrv) words = g_strsplit(fields[0], " ", -1);
        DistReference reference = {
            .line = line + 1,
            .moments = g_str_equal(words[1], "moments"),
            .n = g_ascii_strtoull(words[2], NULL, 10),
        };
        cr_assert_eq(read_numbers(fields[1], reference.p), dist_params_length(dist, reference.n));
        read_numbers(fields[2], reference.x);
        read_numbers(fields[3], reference.values);
        g_array_append_val(references, reference);
    }
    cr_assert(references->len > 0, "%s has no reference values", dist->name);
    return references;
}
