#include "front/bind/program.h"

#include "diag/suggest.h"

#include <string.h>

BoundProgram *program_new(const FrontInputs *inputs)
{
    Arena *arena = arena_new();
    BoundProgram program = {*inputs,
                            arena,
                            arena_pointers(arena),
                            arena_pointers(arena),
                            arena_pointers(arena),
                            arena_pointers(arena),
                            name_set_new(arena),
                            arena_pointers(arena),
                            0,
                            false};
    return arena_copy(arena, &program, 1, sizeof program);
}

void program_free(BoundProgram *program)
{
    arena_free(program->arena);
}

void program_note_nearest(const BoundProgram *program, Diag *diag, const char *name)
{
    if (diags_error_count(program->in.diags) > FAULTS_COUNTED)
        return; /* it would not be shown, and the search is long */
    Suggestion best = suggestion_for(name);
    const GPtrArray *givens = program->in.catalog->givens;
    for (guint k = 0; k < givens->len; k++)
        suggestion_offer(&best, ((const Given *)givens->pdata[k])->name);
    for (guint k = 0; k < program->symbols->len; k++) {
        const Symbol *symbol = program->symbols->pdata[k];
        if ((symbol->has_formula || symbol->has_random) && strcmp(symbol->variable.name, name) != 0)
            suggestion_offer(&best, symbol->variable.name);
    }
    diag_suggest(diag, best.name);
}
