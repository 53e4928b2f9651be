#include "front/bind/catalog.h"

#include <string.h>

Catalog *catalog_new(Arena *arena)
{
    Catalog *catalog = ARENA_NEW(arena, Catalog, 1);
    catalog->arena = arena;
    catalog->givens = arena_pointers(arena);
    catalog->by_name = name_set_new(arena);
    catalog->whole_files = arena_pointers(arena);
    catalog->columns_read = address_set_new(arena);
    catalog->designs = address_set_new(arena);
    return catalog;
}

void catalog_drop_misfit(Catalog *catalog, const char *name, double length)
{
    Given *given = catalog_find(catalog, name);
    if (given && given->table && length < given->array.length) {
        g_hash_table_remove(catalog->by_name, name);
        g_ptr_array_remove(catalog->givens, given);
    }
}

void catalog_use(const Catalog *catalog, Given *given)
{
    given->used = true;
    g_hash_table_add(catalog->columns_read, (char *)given->array.name);
}

Given *catalog_find(const Catalog *catalog, const char *name)
{
    return g_hash_table_lookup(catalog->by_name, name);
}

Given *catalog_add(Catalog *catalog, Given given)
{
    Given *place = catalog_find(catalog, given.name);
    if (!place) {
        place = ARENA_NEW(catalog->arena, Given, 1);
        g_ptr_array_add(catalog->givens, place);
        g_hash_table_insert(catalog->by_name, (char *)given.name, place);
    }
    *place = given;
    return place;
}

static bool same_numbers(const DataArray *a, const DataArray *b)
{
    return !(a->texts && b->texts) && !a->fault && !b->fault && a->rank == b->rank &&
           a->length == b->length && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0 &&
           (a->length == 0 || memcmp(a->values, b->values, a->length * sizeof *a->values) == 0);
}

void catalog_add_dataset(Catalog *catalog, const Dataset *dataset)
{
    for (uint32_t k = 0; k < dataset->count; k++) {
        const DataArray *array = &dataset->arrays[k];
        Given *earlier = catalog_find(catalog, array->name);
        if (!earlier)
            catalog_add(
                catalog,
                (Given){.name = array->name, .array = *array, .table = dataset->is_table ? dataset : NULL});
        else if (!same_numbers(&earlier->array, array))
            earlier->rival = array;
    }
}

Given *catalog_find_by_case(const Catalog *catalog, const char *name)
{
    Given *found = NULL;
    for (guint k = 0; k < catalog->givens->len; k++) {
        Given *given = catalog->givens->pdata[k];
        if (!given->table || given->computed || g_ascii_strcasecmp(given->name, name) != 0)
            continue;
        if (found || (catalog->mentioned && g_hash_table_contains(catalog->mentioned, given->name)))
            return NULL;
        found = given;
    }
    return found;
}

Span catalog_element_span(Arena *arena, const Given *given, uint32_t offset)
{
    if (given->table && given->array.row_lines)
        return span_of_line(arena, given->table->name, given->array.row_lines[offset % given->array.dims[0]]);
    return data_element_span(arena, &given->array, offset);
}
