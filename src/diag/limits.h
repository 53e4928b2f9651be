/* limits.h: the sizes past which input is refused. Each is far above real use. */
#pragma once

enum {
    LIMIT_FILE_BYTES = 2000 * 1000 * 1000, /* of a data file, or of one part of a compressed file */
    LIMIT_MODEL_BYTES = 64 * 1000 * 1000,
    LIMIT_EXPRESSION_DEPTH = 4000, /* of the syntax tree; a sum of n written terms is n deep */
    LIMIT_LOOP_DEPTH = 64,
    LIMIT_RANK = 8,                        /* dimensions of an array */
    LIMIT_DATA_VALUES = 250 * 1000 * 1000, /* in one data file */
    LIMIT_TABLE_COLUMNS = 100 * 1000,
};
