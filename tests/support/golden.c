#include "tests/support/golden.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <string.h>

char *golden_read(const char *path)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return text;
}

void golden_check(const char *path, const char *text)
{
    if (g_getenv("UPDATE_GOLDEN"))
        cr_assert(g_file_set_contents(path, text, -1, NULL), "cannot write %s", path);
    g_autofree char *expected = golden_read(path);
    g_auto(GStrv) old = g_strsplit(expected, "\n", -1);
    g_auto(GStrv) new = g_strsplit(text, "\n", -1);
    size_t line = 0;
    while (old[line] && new[line] && strcmp(old[line], new[line]) == 0)
        line++;
    cr_assert(!old[line] && !new[line],
              "%s:%zu has\n%s\nin place of\n%s\nIf the change is meant, run make golden", path, line + 1,
              old[line] ? old[line] : "(nothing)", new[line] ? new[line] : "(nothing)");
}
