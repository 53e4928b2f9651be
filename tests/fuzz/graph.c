/* A model and its inputs, in parts as in tests/golden, to the graph builder and the planner.
 * A refusal must give a reason. */
#include "front/model/model.h"
#include "plan/plan.h"
#include "tests/fuzz/target.h"

#include <string.h>

static const Source *find_part(Arena *arena, char *const *parts, const char *heading, size_t *count)
{
    for (; *parts; parts++)
        if (g_str_has_prefix(*parts, heading)) {
            *count = 1;
            return source_from_text(arena, "part", *parts + strlen(heading));
        }
    return NULL;
}

static ModelInputs read_inputs(Arena *arena, char *const *parts)
{
    ModelInputs inputs = {.model = source_from_text(arena, "model", *parts++)};
    size_t found = 0;
    inputs.data = find_part(arena, parts, "data\n", &inputs.data_count);
    inputs.sets = find_part(arena, parts, "set\n", &inputs.set_count);
    inputs.priors = find_part(arena, parts, "prior\n", &inputs.prior_count);
    inputs.expressions = find_part(arena, parts, "expr\n", &inputs.expression_count);
    inputs.where = find_part(arena, parts, "where\n", &found);
    inputs.prior_only = find_part(arena, parts, "prior-only", &found) != NULL;
    inputs.data_optional = !inputs.data;
    if (find_part(arena, parts, "bugs", &found))
        inputs.dialect = DIALECT_BUGS;
    if (find_part(arena, parts, "jags", &found))
        inputs.dialect = DIALECT_JAGS;
    return inputs;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *text = g_strndup((const char *)bytes, length);
    g_auto(GStrv) parts = g_strsplit(text, "\n--- ", -1);
    if (!*parts)
        return 0;
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    ModelInputs inputs = read_inputs(arena, parts);
    Model *model = model_compile(&inputs, diags);
    bool accepted = model && (!model->graph || plan_build(model->arena, model->graph, 0, diags));
    g_assert(accepted || diags_error_count(diags) > 0);
    g_free(diags_take_text(diags));
    model_free(model);
    diags_free(diags);
    arena_free(arena);
    return 0;
}
