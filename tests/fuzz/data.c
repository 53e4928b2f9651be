/* Any bytes, as a data file. A refusal must give a reason. */
#include "data/read.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_new();
    Diags *diags = diags_new();
    Dialect dialect = (Dialect)(length % (DIALECT_BUGS + 1));
    const Dataset *dataset = data_read_bytes(arena, "data", (const char *)bytes, length, dialect, diags);
    g_assert(dataset || diags_error_count(diags) > 0);
    g_free(diags_take_text(diags));
    diags_free(diags);
    arena_free(arena);
    return 0;
}
