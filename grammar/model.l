/* The tokens of a model. Keywords are scanned as names; src/syntax/token.c picks them out. */
%option reentrant prefix="model_scanner_" extra-type="Span *"
%option noyywrap nounput noinput nodefault never-interactive 8bit warn

%{
#include "grammar/model.tab.h"
#include "syntax/token.h"

#define YY_USER_ACTION                                                                                       \
    yyextra->begin = yyextra->end;                                                                           \
    yyextra->end += (uint32_t)yyleng;
%}

NO_BREAK_SPACE \xC2\xA0
CHARACTER      [\x00-\xFF][\x80-\xBF]*

%%

([ \t\r\n\f\v]|{NO_BREAK_SPACE})+            ;
"#".*                                        ;
"/*"([^*]|"*"+[^*/])*"*"+"/"                 ;

([0-9]+"."?[0-9]*|"."[0-9]+)([eE][-+]?[0-9]+)?  return TOKEN_NUMBER;
[A-Za-z][A-Za-z0-9._]*|`[^`\n]+`             return TOKEN_NAME;
\"([^"\\\n]|\\.)*\"|'([^'\\\n]|\\.)*'        return TOKEN_STRING;

"<-"                                         return TOKEN_ARROW;
"<="                                         return TOKEN_LESS_EQUAL;
">="                                         return TOKEN_GREATER_EQUAL;
"=="                                         return TOKEN_EQUAL;
"!="                                         return TOKEN_NOT_EQUAL;
"&&"|"&"                                     return TOKEN_AND;
"||"|"|"                                     return TOKEN_OR;
"%*%"                                        return TOKEN_MATRIX_PRODUCT;
"**"                                         return '^';
[-+*/^<>=!~:,;()\[\]{}]                      return yytext[0];

"/*"|"%"[^% \n]*"%"|{CHARACTER}              return TOKEN_STRAY;

%%

void tokens_scan(const Source *source, GArray *tokens)
{
    Span span = {.source = source};
    yyscan_t scanner = NULL;
    if (yylex_init_extra(&span, &scanner) != 0)
        g_error("out of memory");
    yy_scan_bytes(source->text, (int)source->length, scanner);
    for (int kind = 0; kind != TOKEN_STRAY && (kind = yylex(scanner)) != 0;) {
        Token token = {.kind = kind, .span = span};
        g_array_append_val(tokens, token);
    }
    yylex_destroy(scanner);
}
