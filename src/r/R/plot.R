# The library chooses what a figure shows. This file only draws its marks.

plot.bcpc_fit <- function(x, which = NULL, ...) {
  text <- consult("report", x, list(marks = if (is.null(which)) c("population", "priors") else which, ...))
  figures <- jsonlite::parse_json(text, simplifyVector = TRUE, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
  is_curve <- startsWith(vapply(figures, `[[`, "", "name"), "population")
  if (is.null(which) && any(is_curve)) figures <- figures[is_curve]
  old <- graphics::par(no.readonly = TRUE)
  on.exit(graphics::par(old))
  pages <- ceiling(lengths(lapply(figures, `[[`, "panels")) / 12)
  graphics::par(ask = sum(pages) > 1 && grDevices::dev.interactive())
  for (k in seq_along(figures)) {
    panels <- figures[[k]]$panels
    page <- ceiling(seq_along(panels) * pages[k] / length(panels))
    for (some in split(panels, page)) draw_page(some, figures[[k]]$keys)
  }
  invisible(figures)
}

ink_of <- function(style) {
  channels <- sub("^#(.)(.)(.)$", "#\\1\\1\\2\\2\\3\\3", style$colour)
  grDevices::adjustcolor(channels, style$opacity * if (style$kind == "band") 0.22 else 1)
}

dashes_of <- function(style) {
  if (is.null(style$dash)) return("solid")
  lengths <- round(scan(text = chartr(",", " ", style$dash), quiet = TRUE) / 1.5)
  paste(sprintf("%X", pmin(pmax(lengths, 1), 15)), collapse = "")
}

symbol_of <- function(style) {
  c(16, 15, 17, 18)[style$shape + 1]
}

draw_mark <- function(mark) {
  style <- mark$style
  x <- as.numeric(mark$x)
  y <- as.numeric(mark$y)
  stroke <- function(draw, ...) draw(..., col = ink_of(style), lty = dashes_of(style), lwd = style$width)
  switch(style$kind,
    line = stroke(graphics::lines, x, y),
    vertical = stroke(graphics::abline, v = x),
    horizontal = stroke(graphics::abline, h = y),
    points = graphics::points(x, y, col = ink_of(style), pch = symbol_of(style), cex = 0.3 + style$width / 3),
    band = {
      kept <- is.finite(x + y + mark$top)
      graphics::polygon(c(x[kept], rev(x[kept])), c(y[kept], rev(mark$top[kept])), col = ink_of(style), border = NA)
    }
  )
}

draw_panel <- function(panel) {
  range_of <- function(axis) if (anyNA(axis$range)) 0:1 else axis$range
  rows <- panel$rows
  graphics::par(mar = c(3, if (is.null(rows)) 3 else min(1 + 0.5 * max(nchar(rows)), 10), 2, 1))
  graphics::plot.new()
  graphics::plot.window(range_of(panel$x), if (is.null(rows)) range_of(panel$y) else c(0.4 - length(rows), 0.6))
  for (mark in panel$marks) draw_mark(mark)
  graphics::axis(1)
  if (is.null(rows)) graphics::axis(2) else graphics::axis(2, 1 - seq_along(rows), rows, las = 1)
  graphics::box(bty = "l")
  graphics::title(panel$title, xlab = panel$x$label, ylab = panel$y$label, cex.main = 1)
}

draw_keys <- function(keys) {
  styles <- lapply(keys, `[[`, "style")
  kinds <- vapply(styles, `[[`, "", "kind")
  graphics::par(fig = c(0, 1, 0, 1), oma = rep(0, 4), mar = rep(0, 4), new = TRUE)
  graphics::plot.new()
  graphics::legend(
    "top",
    legend = paste0(vapply(keys, `[[`, "", "label"), "   "),
    col = vapply(styles, ink_of, ""), ncol = min(2, length(keys)),
    lty = ifelse(kinds == "points", "blank", vapply(styles, dashes_of, "")), lwd = ifelse(kinds == "band", 10, 2),
    pch = ifelse(kinds == "points", vapply(styles, symbol_of, 0), NA), bty = "n", cex = 0.85
  )
}

draw_page <- function(panels, keys) {
  graphics::par(mfrow = rev(grDevices::n2mfrow(length(panels))), mgp = c(1.8, 0.6, 0))
  graphics::par(oma = c(0, 0, ceiling(length(keys) / 2) + (length(keys) > 0), 0))
  for (panel in panels) draw_panel(panel)
  if (length(keys) > 0) draw_keys(keys)
}
