#include "tools/writer/script.h"

#include "diag/text.h"
#include "syntax/print.h"

#include <string.h>

/* Round the user's words, which hold no control character. */
#define OPEN "\001"
#define CLOSE "\002"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._"

static size_t append_mark(const Script *script, const char *mark)
{
    if (script->recipe->outcome_count > 1)
        g_string_append_printf(script->text,
                               mark[1] == 'k'   ? "[%s]"
                               : mark[1] == '<' ? ", %s"
                                                : "%s, ",
                               script->outcome);
    return 2;
}

static size_t append_name(const Script *script, const char *name)
{
    size_t length = strspn(name, NAME_CHARACTERS);
    const char *next = name + length;
    g_autoptr(GString) own = g_string_new_len(name, (gssize)length);
    bool is_syntax =
        *next == '(' || g_str_has_prefix(next, " = ") || g_str_has_prefix(next, " <- function") ||
        g_strv_contains((const char *[]){"for", "in", "data", "model", "var", "NA", "TRUE", NULL}, own->str);
    while (!is_syntax && g_hash_table_contains(script->recipe->columns, own->str))
        g_string_append_c(own, '_');
    g_string_append(script->text, own->str);
    return length;
}

/* Returns how many more braces it opens than it closes. */
static int append_line(const Script *script, const char *line)
{
    int opened = 0;
    bool in_comment = false;
    for (const char *c = line; *c;) {
        size_t quoted = *c == *OPEN ? strcspn(c, CLOSE) : 0;
        in_comment |= *c == '#';
        opened += in_comment ? 0 : (*c == '{') - (*c == '}');
        if (quoted) {
            g_string_append_len(script->text, c + 1, (gssize)quoted - 1);
            c += quoted + 1;
        } else if (*c == '@') {
            c += append_mark(script, c);
        } else if (!in_comment && g_ascii_isalnum(*c)) {
            c += append_name(script, c);
        } else {
            g_string_append_c(script->text, *c++);
        }
    }
    return opened;
}

void script_line(Script *script, const char *format, ...)
{
    g_autofree char *line = FORMATTED(format);
    g_string_append_printf(script->text, "%*s", 2 * (script->depth - (*line == '}')), "");
    script->depth += append_line(script, line);
    script_blank(script);
}

void script_blank(Script *script)
{
    g_string_append_c(script->text, '\n');
}

void script_each_outcome(Script *script)
{
    script->outcome = "k";
    if (script->recipe->outcome_count > 1)
        script_line(script, "for (k in 1:%u) {", script->recipe->outcome_count);
}

void script_end_outcomes(Script *script)
{
    if (script->recipe->outcome_count > 1)
        script_line(script, "}");
}

void script_at_outcome(Script *script, uint32_t outcome)
{
    script->outcome = arena_printf(script->arena, "%u", outcome + 1);
}

const char *script_quote(const Script *script, const AstExpr *expr)
{
    return arena_printf(script->arena, OPEN "%s" CLOSE, ast_expr_text(script->arena, expr));
}

const char *script_operand(const Script *script, const AstExpr *expr)
{
    bool loose = expr->kind == AST_BINARY && !expr->parenthesised;
    return arena_printf(script->arena, loose ? "(%s)" : "%s", script_quote(script, expr));
}

const char *script_format(const Script *script, const char *format, ...)
{
    return arena_adopt(script->arena, FORMATTED(format), g_free);
}
