#include "api/wanted.h"

#include "sample/columns.h"
#include "store/derived.h"

#include <inttypes.h>

const bcpc_option wanted_options[] = {
    {"monitor", "NAMES", "any nodes, as a,b[1],c[\"id\"] (default: those that fit monitored)", true},
    {"expr", "'[NAME =] EXPR'", "an expression of nodes and data; a comparison's mean is its probability",
     true},
    {0}};

bool wanted_is_given(const bcpc_job *job)
{
    return option_has(job, "monitor") || option_has(job, "expr");
}

SlotList wanted_add_expressions(const Model *model, SlotList slots, size_t count)
{
    GArray *all = g_array_append_vals(arena_list(model->arena, sizeof(Slot)), slots.slots, slots.count);
    for (size_t k = 0; k < count; k++) {
        const Variable *expression = model->expressions[k];
        for (Slot slot = expression->first; slot < expression->first + expression->length; slot++)
            g_array_append_val(all, slot);
    }
    return (SlotList){(const Slot *)all->data, all->len};
}

bool wanted_find(bcpc_job *job, const Run *run, Wanted *wanted)
{
    size_t count = 0;
    const Source *expressions = inputs_texts(job, "expr", &count);
    const Model *model = model_adopt(job->arena, run_compile(run, expressions, count, job->diags));
    SlotList named = {0};
    if (!model || (option_has(job, "monitor") && !inputs_monitors(job, model, &named)) ||
        (!wanted_is_given(job) && !run_monitors(run, model, &named, job->diags)))
        return false;
    *wanted = (Wanted){model, wanted_add_expressions(model, named, count), NULL, false};
    wanted->names = columns_names(job->arena, model->graph, wanted->slots);
    const bool *stored = derived_find_stored(run, model, wanted->slots, job->diags);
    for (size_t k = 0; stored && k < wanted->slots.count; k++)
        wanted->needs_stored |= stored[k];
    uint64_t rows = draws_rows(run->unknowns), all = draws_rows(run->monitored);
    if (wanted->needs_stored && rows < all)
        fprintf(job->notes,
                "note: what depends on nodes that were not monitored uses the %" PRIu64
                " stored draws a chain, not all %" PRIu64 "\n",
                rows, all);
    return stored != NULL;
}
