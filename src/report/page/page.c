#include "report/page/page.h"

#include "diag/text.h"
#include "report/plot/markup.h"
#include "report/plot/svg.h"

#include <string.h>

enum { LONG_TABLE = 60 /* rows, beyond which it scrolls */ };

static const char *const HEAD =
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
    "img-src data:\">\n"
    "<link rel=\"icon\" href=\"data:,\">\n<style>\n"
    "body{font:16px/1.5 system-ui,Helvetica,Arial,sans-serif;color:#1a1a1a;background:#fff;max-width:1080px;"
    "margin:0 auto;padding:8px 16px 48px;overflow-wrap:break-word}\n"
    "h1{font-size:1.7em;line-height:1.2}h2{margin-top:2em;border-bottom:1px solid #ccc}a{color:#004488}\n"
    "p,figcaption{max-width:52em}nav,.key{display:flex;flex-wrap:wrap;gap:2px 18px}\n"
    ".verdict{border-left:6px solid #0072b2;background:#eef5fa;padding:8px 14px;margin:12px 0}\n"
    ".verdict.bad{border-color:#d55e00;background:#fdf1e7}.verdict p{margin:0;white-space:pre-wrap}\n"
    "pre{background:#f5f5f5;padding:10px;font-size:13px;white-space:pre-wrap}.wide{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums;margin:8px 0}\n"
    "th,td{padding:2px 10px;text-align:left}thead th{border-bottom:1px solid #333}tbody "
    "th{font-weight:400;overflow-wrap:anywhere}\n"
    ".n{text-align:right;white-space:nowrap}.long{max-height:32em;overflow:auto}.long thead "
    "th{position:sticky;top:0;background:#fff}\n"
    "tbody tr:nth-child(even){background:#f5f5f5}tbody tr.marked{background:#fdf1e7}.marked "
    "b{color:#a34700}\n"
    "summary{cursor:pointer;padding:3px 0}li{max-width:52em;margin:6px 0}\n"
    "figure{margin:20px 0 28px}figcaption{font-size:14px;color:#333}\n"
    ".key{font-size:14px}.key svg{vertical-align:middle;margin-right:6px}.key span{max-width:100%}\n"
    ".panels{display:grid;row-gap:10px;margin-top:6px}.panels>svg{width:100%;height:auto;max-width:530px}\n"
    ".small{grid-template-columns:repeat(auto-fill,minmax(240px,1fr))}\n"
    ".large{grid-template-columns:repeat(auto-fill,minmax(min(100%,400px),1fr))}\n"
    "@media screen and (max-width:760px){pre{white-space:pre-wrap;overflow-wrap:anywhere}thead{display:none}"
    "table,tbody{display:block}tbody tr{display:flex;flex-wrap:wrap;gap:2px 14px;padding:6px 8px}"
    "tbody th{flex:0 0 100%;font-weight:600}tbody th,td{padding:0}td.n{text-align:left}td:empty{display:none}"
    "td::before{content:attr(data-h);display:block;font-size:11px;color:#555}.wide>svg{max-width:100%;height:"
    "auto}}\n"
    "@media "
    "print{body{font-size:11pt;padding:0}nav,[download]{display:none}pre{white-space:pre-wrap;overflow-wrap:"
    "anywhere;font-size:8pt}"
    "table{font-size:8pt}th,td{padding:1px 4px}.wide,.long{overflow:visible;max-height:none}.long thead "
    "th{position:static}"
    "figure,tr,.verdict,.panels>svg{break-inside:avoid}h2,h3,.key,summary{break-after:avoid}figcaption{break-"
    "before:avoid}"
    ".small{grid-template-columns:repeat(4,1fr)}.large{grid-template-columns:repeat(2,1fr)}.wide>svg{max-"
    "width:100%;max-height:220mm;height:auto}}\n"
    "</style>\n";

Page *page_new(Arena *arena)
{
    Page page = {arena, text_new(arena, NULL), text_new(arena, NULL),
                 .files = arena_list(arena, sizeof(PageFile)),
                 .marks = arena_adopt(arena, json_array(), (GDestroyNotify)json_delete)};
    return arena_copy(arena, &page, 1, sizeof page);
}

void page_section(Page *page, const char *heading)
{
    g_string_append_printf(page->contents, "<a href=\"#s%u\">", ++page->sections);
    markup_text(page->contents, "", heading, "</a>");
    g_string_append_printf(page->body, "<h2 id=\"s%u\">", page->sections);
    markup_text(page->body, "", heading, "</h2>\n");
}

void page_subheading(Page *page, const char *heading)
{
    markup_text(page->body, "<h3>", heading, "</h3>\n");
}

void page_paragraph(Page *page, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);
    markup_text(page->body, "<p>", text, "</p>\n");
}

void page_verdict(Page *page, bool good, const char *headline, const char *detail)
{
    g_string_append_printf(page->body, "<div class=\"verdict%s\">", good ? "" : " bad");
    markup_text(page->body, "<p><strong>", headline, "</strong></p>");
    markup_text(page->body, "<p>", detail, "</p></div>\n");
}

void page_listing(Page *page, const char *text)
{
    markup_text(page->body, "<pre>", text, "</pre>\n");
}

void page_items(Page *page, const char *const *items)
{
    g_string_append(page->body, "<ul>");
    while (*items)
        markup_text(page->body, "<li>", *items++, "</li>\n");
    g_string_append(page->body, "</ul>\n");
}

static void write_row(Page *page, const Table *table, const TableCell *row, const char *mark)
{
    GString *out = page->body;
    markup_text(out, mark ? "<tr class=\"marked\"><th>" : "<tr><th>", table_cell_text(page->arena, row[0]),
                "");
    if (mark)
        markup_text(out, " <b>(", mark, ")</b>");
    g_string_append(out, "</th>");
    for (size_t k = 1; k < table->width; k++) {
        markup_text(out, row[k].text ? "<td data-h=\"" : "<td class=\"n\" data-h=\"", table->headings[k],
                    "\">");
        markup_text(out, "", table_cell_text(page->arena, row[k]), "</td>");
    }
    g_string_append(out, "</tr>\n");
}

void page_table(Page *page, const Table *table, const char *const *marks)
{
    const TableCell *cells = (const TableCell *)table->cells->data;
    size_t rows = table->cells->len / table->width;
    g_string_append(page->body,
                    rows > LONG_TABLE ? "<div class=\"long\" tabindex=\"0\">" : "<div class=\"wide\">");
    g_string_append(page->body, "<table><thead><tr>");
    for (size_t k = 0; k < table->width; k++)
        markup_text(page->body, rows && !cells[k].text ? "<th class=\"n\">" : "<th>", table->headings[k],
                    "</th>");
    g_string_append(page->body, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < rows; row++)
        write_row(page, table, cells + row * table->width, marks ? marks[row] : NULL);
    g_string_append(page->body, "</tbody></table></div>\n");
}

void page_fold(Page *page, const char *summary, bool open)
{
    markup_text(page->body, open ? "<details open><summary>" : "<details><summary>", summary, "</summary>\n");
}

void page_unfold(Page *page)
{
    g_string_append(page->body, "</details>\n");
}

/* Letters, digits and single hyphens. */
static const char *file_stem(Arena *arena, const char *name)
{
    char *plain = arena_adopt(arena, g_ascii_strdown(name, -1), g_free), *end = plain;
    for (const char *c = plain; *c && end - plain < 100; c++)
        if (g_ascii_isalnum(*c) || (end > plain && end[-1] != '-'))
            *end++ = g_ascii_isalnum(*c) ? *c : '-';
    end[end > plain && end[-1] == '-' ? -1 : 0] = '\0';
    return plain;
}

static bool is_taken(const Page *page, const char *name)
{
    for (guint k = 0; k < page->files->len; k++)
        if (strcmp(g_array_index(page->files, PageFile, k).name, name) == 0)
            return true;
    return false;
}

static void close_figure(Page *page, const char *name, const char *caption, const GString *svg)
{
    Arena *arena = page->arena;
    const char *stem =
        file_stem(arena, page->prefix ? arena_printf(arena, "%s %s", page->prefix, name) : name);
    PageFile file = {arena_printf(arena, "%s.svg", stem), svg};
    for (unsigned number = 2; is_taken(page, file.name); number++)
        file.name = arena_printf(arena, "%s--%u.svg", stem, number);
    g_array_append_val(page->files, file);
    g_autofree char *encoded = g_base64_encode((const guchar *)svg->str, svg->len);
    markup_text(page->body, "<figcaption><strong>", page->caveat ? page->caveat : "",
                page->caveat ? "</strong> " : "</strong>");
    markup_text(page->body, "", caption, " ");
    g_string_append_printf(
        page->body,
        "<a download=\"%s\" "
        "href=\"data:image/svg+xml;base64,%s\">Save&nbsp;as&nbsp;SVG</a></figcaption></figure>\n",
        file.name, encoded);
}

void page_figure(Page *page, const Figure *figure)
{
    if (figure->panels->len == 0)
        return;
    GString *svg = text_new(page->arena, NULL);
    svg_write_figure(figure, svg);
    g_string_append(page->body, "<figure>");
    svg_write_flowing(figure, page->body);
    close_figure(page, figure->name, figure->caption, svg);
    const char *name = file_stem(page->arena, figure->name), *const *wanted = page->marked;
    while (wanted && *wanted && !g_str_has_prefix(name, *wanted))
        wanted++;
    if (wanted && *wanted)
        json_array_append_new(page->marks, marks_of_figure(figure, name));
}

void page_drawing(Page *page, const char *name, const char *caption, const GString *svg)
{
    g_string_append_printf(page->body, "<figure><div class=\"wide\">%s</div>", svg->str);
    close_figure(page, name, caption, svg);
}

const GString *page_finish(Page *page, const char *title)
{
    GString *html = text_new(page->arena, HEAD);
    markup_text(html, "<title>", title, "</title></head>\n");
    markup_text(html, "<body><h1>", title, "</h1>\n");
    g_string_append_printf(html, "<nav>%s</nav>\n%s</body></html>\n", page->contents->str, page->body->str);
    return html;
}
