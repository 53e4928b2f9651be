#include "data/spelling.h"

#include "data/cell.h"
#include "runtime/base/hash.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *text;
    uint32_t element;
    bool is_own;
} Spelt;

struct Spellings {
    const Reading *reading;
    GArray *spelt; /* only the numbers that are not written plainly */
    GStringChunk *texts;
    bool has_own;
};

Spellings *spellings_new(const Reading *reading)
{
    Spellings *spellings = ARENA_NEW(reading->scratch, Spellings, 1);
    spellings->reading = reading;
    return spellings;
}

void spellings_add(Spellings *spellings, uint32_t element, const char *text)
{
    size_t length = strlen(text);
    Spelling spelling = number_spelling(text, length);
    if (spelling == SPELLING_PLAIN)
        return;
    if (!spellings->spelt) {
        spellings->spelt = arena_list(spellings->reading->scratch, sizeof(Spelt));
        spellings->texts = text_pool_new(spellings->reading->scratch);
    }
    /* The decimal mark and the shape of a minus sign are the file's, not the id's. */
    const char *last_of_first = g_utf8_next_char(text) - 1;
    char *copy = g_string_chunk_insert(spellings->texts, last_of_first);
    if (last_of_first > text)
        copy[0] = '-';
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    Spelt spelt = {copy, element, spelling == SPELLING_OWN};
    g_array_append_val(spellings->spelt, spelt);
    spellings->has_own |= spelt.is_own;
}

static bool two_share_a_value(const GArray *all, const DataArray *array)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(hash_double, g_double_equal);
    const Spelt *first = (const Spelt *)all->data, *end = first + all->len;
    for (const Spelt *spelt = first; spelt < end; spelt++) {
        const double *value = &array->values[spelt->element];
        const char *other = g_hash_table_lookup(texts, value);
        if (!other)
            g_hash_table_insert(texts, (double *)value, (char *)spelt->text);
        else if (strcmp(other, spelt->text) != 0)
            return true;
    }
    const Spelt *next = first;
    for (uint32_t i = 0; i < array->length; i++) {
        if (next < end && next->element == i)
            next++;
        else if (g_hash_table_contains(texts, &array->values[i]))
            return true;
    }
    return false;
}

void spellings_finish(const Spellings *spellings, DataArray *array)
{
    if (!spellings->spelt)
        return;
    bool as_texts = two_share_a_value(spellings->spelt, array);
    if (!as_texts && !spellings->has_own)
        return;
    Arena *arena = spellings->reading->arena;
    GStringChunk *distinct = text_pool_new(arena);
    const char **texts = ARENA_NEW(arena, const char *, array->length);
    for (guint i = 0; i < spellings->spelt->len; i++) {
        Spelt spelt = g_array_index(spellings->spelt, Spelt, i);
        if (as_texts || spelt.is_own)
            texts[spelt.element] = g_string_chunk_insert_const(distinct, spelt.text);
    }
    for (uint32_t i = 0; as_texts && i < array->length; i++) {
        char room[NUMBER_TEXT_BYTES];
        if (!texts[i] && !isnan(array->values[i]))
            texts[i] =
                g_string_chunk_insert_const(distinct, cell_id_text((Cell){.number = array->values[i]}, room));
    }
    *(as_texts ? &array->texts : &array->spellings) = texts;
}
