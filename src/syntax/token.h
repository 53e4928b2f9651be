/* token.h: the words of a model. Private to the parser.
 *
 * The whole text is cut into tokens before parsing, because whether `data`, `var` or `T` is a keyword
 * depends on what follows it, and because a good message looks around the fault. */
#pragma once

#include "diag/source.h"
#include "runtime/base/arena.h"

#include <stdbool.h>

enum { TOKEN_NONE = -1 };

typedef struct {
    int kind;   /* a character, or one of grammar/model.y */
    int opener; /* the innermost bracket that is open just before it, or TOKEN_NONE */
    Span span;
} Token;

/* An array of Token, ending with the end of the text. Only a whole file has `model`, `data` and `var`. */
GArray *tokens_read(Arena *arena, const Source *source, bool whole_file);

/* Appends the tokens as grammar/model.l sees them, stopping after one that is no part of the language. */
void tokens_scan(const Source *source, GArray *tokens);

/* Past either end, a token of no kind. */
const Token *token_at(const GArray *tokens, int index);
bool token_is_word(const Token *token, const char *word);
