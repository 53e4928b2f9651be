/* The tokens of R dumps and BUGS's list(). Each leaves its span in yyextra. */
%option reentrant prefix="r_scanner_" extra-type="Span *"
%option noyywrap nounput noinput nodefault never-interactive 8bit warn

%{
#include "grammar/r_data.tab.h"

#define YY_USER_ACTION                                                                                       \
    yyextra->begin = yyextra->end;                                                                           \
    yyextra->end += (uint32_t)yyleng;
%}

NO_BREAK_SPACE \xC2\xA0
LETTER         [A-Za-z.]|[\xC3-\xE1\xE3-\xED][\x80-\xBF]+
CHARACTER      [\x00-\xFF][\x80-\xBF]*

%%

([ \t\n\f\v]|{NO_BREAK_SPACE})+                   ;
"#".*                                             ;

([0-9]+"."?[0-9]*|"."[0-9]+)([eE][-+]?[0-9]+)?L?  return R_NUMBER;
0[xX][0-9A-Fa-f]+("."[0-9A-Fa-f]*)?([pP][-+]?[0-9]+)?L? return R_NUMBER;
{LETTER}({LETTER}|[0-9_])*|`[^`\n]+`             return R_NAME;
\"([^"\\\n]|\\.)*\"|'([^'\\\n]|\\.)*'             return R_STRING;
"<-"                                              return R_ARROW;
[-+=:,;()]                                        return yytext[0];
{CHARACTER}                                       return R_STRAY;

%%

int r_next_token(RParser *parser)
{
    return yylex(parser->scanner);
}

void r_parse(RParser *parser, const Source *source)
{
    parser->token = (Span){.source = source};
    if (yylex_init_extra(&parser->token, &parser->scanner) != 0)
        g_error("out of memory");
    yy_scan_bytes(source->text, (int)source->length, parser->scanner);
    r_grammar_parse(parser);
    yylex_destroy(parser->scanner);
}
