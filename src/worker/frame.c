#include "frame.h"

#include "wire.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static const char *read_field(const char *next, Field *field)
{
    uint64_t head = *(const uint64_t *)next;
    next += WIRE_WORD;
    field->count = head / 2;
    if (head % 2 == 0) {
        field->numbers = (const double *)next;
        return next + field->count * WIRE_WORD;
    }
    const char *text = next;
    field->texts = g_new(const char *, field->count);
    for (size_t k = 0; k < field->count; k++, text += strlen(text + 1) + 2)
        field->texts[k] = *text ? text + 1 : NULL;
    return next + wire_padded((size_t)(text - next));
}

bool request_read(Request *request)
{
    uint64_t length = 0;
    wire_wait(STDIN_FILENO, 0);
    if (!wire_receive(STDIN_FILENO, &length, sizeof length))
        return false;
    *request = (Request){.bytes = g_malloc(length)};
    if (!wire_receive(STDIN_FILENO, request->bytes, length))
        return false;
    const char *next = request->bytes;
    for (size_t k = 0; k < MOST_FIELDS && next < request->bytes + length; k++)
        next = read_field(next, &request->fields[k]);
    return true;
}

void request_clear(Request *request)
{
    for (size_t k = 0; k < MOST_FIELDS; k++)
        g_free((void *)request->fields[k].texts);
    g_free(request->bytes);
}

static void add_word(GString *frame, uint64_t word)
{
    g_string_append_len(frame, (const char *)&word, sizeof word);
}

double *frame_make_room(GString *frame, size_t count)
{
    add_word(frame, 2 * count);
    size_t start = frame->len;
    return (double *)(g_string_set_size(frame, start + count * WIRE_WORD)->str + start);
}

void frame_add_numbers(GString *frame, const double *numbers, size_t count)
{
    add_word(frame, 2 * count);
    g_string_append_len(frame, (const char *)numbers, (gssize)(count * WIRE_WORD));
}

void frame_add_places(GString *frame, const uint32_t *places, size_t count)
{
    double *numbers = frame_make_room(frame, count);
    for (size_t k = 0; k < count; k++)
        numbers[k] = places[k];
}

void frame_add_texts(GString *frame, const char *const *texts, size_t count)
{
    add_word(frame, 2 * count + 1);
    for (size_t k = 0; k < count; k++)
        g_string_append_c(
            g_string_append(g_string_append_c(frame, (char)(texts[k] != NULL)), texts[k] ? texts[k] : ""), 0);
    while (frame->len % WIRE_WORD != 0)
        g_string_append_c(frame, 0);
}

static void add_column(GString *frame, const bcpc_table *table, size_t column)
{
    size_t rows = bcpc_table_rows(table), first_text = 0;
    while (first_text < rows && !bcpc_table_text(table, first_text, column))
        first_text++;
    if (first_text == rows) {
        double *numbers = frame_make_room(frame, rows);
        for (size_t row = 0; row < rows; row++)
            numbers[row] = bcpc_table_number(table, row, column);
        return;
    }
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t row = 0; row < rows; row++) {
        double number = bcpc_table_number(table, row, column);
        g_ptr_array_add(texts, isnan(number) ? g_strdup(bcpc_table_text(table, row, column))
                                             : g_strdup_printf("%.15g", number));
    }
    frame_add_texts(frame, (const char *const *)texts->pdata, rows);
}

void frame_add_table(GString *frame, const bcpc_table *table)
{
    size_t columns = bcpc_table_columns(table);
    g_autofree const char **headings = g_new(const char *, columns);
    for (size_t k = 0; k < columns; k++)
        headings[k] = bcpc_table_heading(table, k);
    frame_add_texts(frame, headings, columns);
    for (size_t k = 0; k < columns; k++)
        add_column(frame, table, k);
}

void frame_send(const char *kind, GString *body)
{
    g_autoptr(GString) head = g_string_new(NULL);
    add_word(head, 0);
    frame_add_texts(head, &kind, 1);
    *(uint64_t *)head->str = head->len - WIRE_WORD + body->len;
    g_string_prepend_len(body, head->str, (gssize)head->len);
    wire_send(STDIN_FILENO, body->str, body->len); /* the next read finds that the client has gone */
    g_string_truncate(body, 0);
}
