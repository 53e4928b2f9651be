#include "tests/support/cohort.h"

#include "diag/text.h"
#include "runtime/math/rng.h"

#include <math.h>

static void add_subject(Arena *arena, GPtrArray *rows, Rng *rng, int who, CohortForm form)
{
    double b = who % 2 - 0.5, entry = 65 + 6 * rng_uniform(rng), shared = 1.2 * rng_normal(rng),
           effects[2][4];
    for (int k = 0; k < 2; k++) {
        effects[k][0] = 25 + 2 * b + 2 * rng_normal(rng);
        effects[k][1] = -0.1 + 0.05 * rng_normal(rng);
        effects[k][2] = !form.straight * (-1.5 + 0.2 * rng_normal(rng));
        effects[k][3] =
            (k ? COHORT_SPEED_CHANGE : COHORT_MEMORY_CHANGE) + 3 * b + shared + 0.9 * rng_normal(rng);
    }
    for (int visit = 0; visit < COHORT_VISITS; visit++) {
        double age = entry + 2 * visit, y[2];
        for (int k = 0; k < 2; k++)
            y[k] = effects[k][0] + effects[k][1] * (age - 75) + effects[k][2] * fmax(age - effects[k][3], 0) +
                   0.7 * rng_normal(rng);
        g_ptr_array_insert(
            rows, form.reversed ? 0 : -1,
            arena_printf(arena, "p%d,%.15g,%s,%.15g,%.15g,%.0f,%d,%.15g,%.15g,%d\n", who,
                         form.time_shift + (form.time_scale ? form.time_scale : 1) * age,
                         b > 0           ? "b"
                         : form.reversed ? "c"
                                         : "a",
                         form.memory_shift + (form.memory_scale ? form.memory_scale : 1) * y[0], y[1],
                         fmax(0, y[1] / 4), who % 3 > 0, entry, entry + 16 + shared + 3 + who % 4,
                         who % 5 > 0));
    }
}

const char *cohort_csv(Arena *arena, CohortForm form)
{
    GPtrArray *rows = arena_pointers(arena);
    Rng rng = rng_stream(7, STREAM_DATA, 0, 0);
    for (int who = 0; who < COHORT_SUBJECTS; who++)
        add_subject(arena, rows, &rng, who, form);
    GString *text = text_new(arena, "who,age,group,memory,speed,grade,case,entry,end,died\n");
    for (guint k = 0; k < rows->len; k++)
        g_string_append(text, rows->pdata[k]);
    return text->str;
}
