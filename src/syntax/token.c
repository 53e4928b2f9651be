#include "syntax/token.h"

#include "grammar/model.tab.h"

#include <string.h>

const Token *token_at(const GArray *tokens, int index)
{
    static const Token nothing = {.kind = TOKEN_NONE, .opener = TOKEN_NONE};
    return index >= 0 && (guint)index < tokens->len ? &g_array_index(tokens, Token, index) : &nothing;
}

bool token_is_word(const Token *token, const char *word)
{
    Span span = token->span;
    return token->kind == TOKEN_NAME && span.end - span.begin == strlen(word) &&
           memcmp(span.source->text + span.begin, word, strlen(word)) == 0;
}

static void link_brackets(GArray *tokens)
{
    int open = TOKEN_NONE;
    for (guint i = 0; i < tokens->len; i++) {
        Token *token = &g_array_index(tokens, Token, i);
        token->opener = open;
        if (token->kind == '(' || token->kind == '[' || token->kind == '{')
            open = (int)i;
        else if (token->kind == ')' || token->kind == ']' || token->kind == '}')
            open = token_at(tokens, open)->opener;
    }
}

/* Whether the token closes "~ name(...)" or the bounds after that. */
static bool ends_distribution(const GArray *tokens, int index)
{
    const Token *token = token_at(tokens, index);
    return token->kind == ')' && (token_at(tokens, token->opener - 2)->kind == '~' ||
                                  token_at(tokens, token->opener - 1)->kind == TOKEN_BOUNDS);
}

static int statement_keyword(const GArray *tokens, int index)
{
    const Token *token = token_at(tokens, index);
    if (token_is_word(token, "TRUE") || token_is_word(token, "FALSE") || token_is_word(token, "NA"))
        return TOKEN_CONSTANT;
    if (token_is_word(token, "in") && token_at(tokens, index - 3)->kind == TOKEN_FOR)
        return TOKEN_IN;
    if (token_at(tokens, index + 1)->kind != '(')
        return TOKEN_NAME;
    if (token_is_word(token, "for"))
        return TOKEN_FOR;
    if (token_is_word(token, "function"))
        return TOKEN_FUNCTION;
    if (token_is_word(token, "if") || token_is_word(token, "while"))
        return TOKEN_CONTROL;
    bool bounds = token_is_word(token, "T") || token_is_word(token, "I") || token_is_word(token, "C");
    return bounds && ends_distribution(tokens, index - 1) ? TOKEN_BOUNDS : TOKEN_NAME;
}

static int section_keyword(const GArray *tokens, int index)
{
    const Token *token = token_at(tokens, index);
    const Token *next = token_at(tokens, index + 1);
    int after_next = token_at(tokens, index + 2)->kind;
    if (token_is_word(token, "model") && next->kind != TOKEN_ARROW && next->kind != '=')
        return TOKEN_MODEL;
    if (token_is_word(token, "data") && next->kind == '{')
        return TOKEN_DATA;
    bool declares = next->kind == TOKEN_NAME && !token_is_word(next, "model") && after_next != TOKEN_ARROW &&
                    after_next != '=' && after_next != '{';
    return token_is_word(token, "var") && declares ? TOKEN_VAR : TOKEN_NAME;
}

GArray *tokens_read(Arena *arena, const Source *source, bool whole_file)
{
    GArray *tokens = arena_list(arena, sizeof(Token));
    tokens_scan(source, tokens);
    uint32_t end = token_at(tokens, (int)tokens->len - 1)->span.end;
    Token last = {.kind = TOKEN_END, .span = {source, end, end}};
    g_array_append_val(tokens, last);
    link_brackets(tokens);
    for (guint i = 0; i < tokens->len; i++) {
        Token *token = &g_array_index(tokens, Token, i);
        if (token->kind == TOKEN_NAME)
            token->kind = statement_keyword(tokens, (int)i);
        /* A block inside a block is a fault, and the parser can then say that a brace is missing. */
        bool outermost = token->opener == TOKEN_NONE || token_at(tokens, (int)i + 1)->kind == '{';
        if (token->kind == TOKEN_NAME && whole_file && outermost)
            token->kind = section_keyword(tokens, (int)i);
    }
    return tokens;
}
