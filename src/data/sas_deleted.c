/* SAS does not publish its layout. This follows Shotwell's notes on the sas7bdat format, and EPAM's Parso
 * for where a page keeps its marks; they must add up to the file's own count. */
#include "data/sas_deleted.h"

enum { WIDE_AT = 32, PADDED_AT = 35, LITTLE_ENDIAN_AT = 37, HEADER_SIZE_AT = 196, FLAG_SET = 0x33 };
enum { PAGE_KIND = 0xFF00, PAGE_DATA = 0x100, PAGE_MIXED = 0x200, PAGE_HAS_DELETED = 0x80 };
enum { ROW_LENGTH_WORD = 5, ROW_COUNT_WORD = 6, DELETED_COUNT_WORD = 7 };

#define ROW_SIZE_SIGNATURE 0xF7F7F7F7

typedef struct {
    Bytes bytes;
    bool is_little_endian;
    uint64_t word; /* 4 or 8 bytes */
    uint64_t first_page, page_size;
} SasFile;

typedef struct {
    uint64_t start, type, block_count, subheader_count;
    uint64_t pointers; /* where those to its subheaders start, three words each */
} Page;

/* 0 outside the file. */
static uint64_t integer_at(const SasFile *file, uint64_t at, uint64_t size)
{
    uint64_t value = 0;
    for (uint64_t i = 0; at < file->bytes.length && size <= file->bytes.length - at && i < size; i++)
        value = value << 8 | (uint8_t)file->bytes.data[at + (file->is_little_endian ? size - 1 - i : i)];
    return value;
}

/* False past the last. */
static bool find_page(const SasFile *file, uint64_t index, Page *page)
{
    uint64_t start = file->first_page + index * file->page_size, counts = start + 4 * file->word;
    *page = (Page){start, integer_at(file, counts, 2), integer_at(file, counts + 2, 2),
                   integer_at(file, counts + 4, 2), counts + 8};
    bool fits = page->pointers + page->subheader_count * 3 * file->word <= start + file->page_size;
    if ((page->type & PAGE_KIND) == PAGE_DATA || !fits)
        page->subheader_count = 0;
    return file->page_size > 0 && start + file->page_size <= file->bytes.length;
}

/* Where the subheader that counts the rows starts; 0 if there is none. */
static uint64_t find_row_size(const SasFile *file)
{
    Page page;
    for (uint64_t index = 0; find_page(file, index, &page); index++) {
        for (uint64_t k = 0; k < page.subheader_count; k++) {
            uint64_t at = page.start + integer_at(file, page.pointers + 3 * k * file->word, file->word);
            if (integer_at(file, at, 4) == ROW_SIZE_SIGNATURE ||
                integer_at(file, at + file->word - 4, 4) == ROW_SIZE_SIGNATURE)
                return at;
        }
    }
    return 0;
}

/* A page's marks, a bit a row, follow its rows and its free space. Returns how many are set. */
static uint64_t add_marks(const SasFile *file, Page page, uint64_t row_length, GArray *marks)
{
    uint64_t kind = page.type & PAGE_KIND, deleted = 0;
    uint64_t rows = (kind == PAGE_DATA || kind == PAGE_MIXED) && page.block_count > page.subheader_count
                        ? page.block_count - page.subheader_count
                        : 0;
    uint64_t first_row =
        page.start + (page.pointers - page.start + page.subheader_count * 3 * file->word + 7) / 8 * 8;
    uint64_t bits = first_row + rows * row_length + integer_at(file, page.start + 3 * file->word, file->word);
    for (uint64_t row = 0; row < MIN(rows, file->page_size); row++) {
        bool is_deleted =
            page.type & PAGE_HAS_DELETED && integer_at(file, bits + row / 8, 1) >> (7 - row % 8) & 1;
        g_array_append_val(marks, is_deleted);
        deleted += is_deleted;
    }
    return deleted;
}

const GArray *sas_deleted_rows(const Reading *reading, Bytes bytes)
{
    SasFile file = {.bytes = bytes};
    file.is_little_endian = integer_at(&file, LITTLE_ENDIAN_AT, 1) == 1;
    file.word = integer_at(&file, WIDE_AT, 1) == FLAG_SET ? 8 : 4;
    uint64_t sizes = HEADER_SIZE_AT + (integer_at(&file, PADDED_AT, 1) == FLAG_SET ? 4 : 0);
    file.first_page = integer_at(&file, sizes, 4);
    file.page_size = integer_at(&file, sizes + 4, 4);

    GArray *marks = arena_list(reading->scratch, sizeof(bool));
    uint64_t counts = find_row_size(&file), found = 0;
    if (counts == 0)
        return marks;
    uint64_t row_length = integer_at(&file, counts + ROW_LENGTH_WORD * file.word, file.word);
    uint64_t rows = integer_at(&file, counts + ROW_COUNT_WORD * file.word, file.word);
    uint64_t deleted = integer_at(&file, counts + DELETED_COUNT_WORD * file.word, file.word);
    Page page;
    for (uint64_t index = 0; find_page(&file, index, &page); index++)
        found += add_marks(&file, page, row_length, marks);
    if (found == deleted && (deleted == 0 || marks->len == rows))
        return marks;
    diag_file_error(reading->diags, reading->name, 0,
                    "this SAS file still holds deleted rows, and they cannot be told from the others; copy "
                    "it with a DATA step, which leaves them out");
    return NULL;
}
