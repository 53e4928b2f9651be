\name{findings}
\alias{findings}
\alias{summary.bcpc_fit}
\alias{predict.bcpc_fit}
\alias{plot.bcpc_fit}
\alias{report}
\title{What a Fit Found}
\description{
\code{findings} gives a change point model's results in the data's own names and units. \code{summary} gives any node or
expression, and \code{predict} new rows. \code{plot} draws a figure of the page that \code{report} writes.
}
\usage{
findings(fit, ..., sentences = FALSE)

\method{summary}{bcpc_fit}(object, ...)

\method{predict}{bcpc_fit}(object, newdata, ...)

\method{plot}{bcpc_fit}(x, which = NULL, ...)

report(fit, file = "report.html", ...)
}
\arguments{
  \item{fit, object, x}{A fit. \code{report} also takes a list of them.}
  \item{\dots}{Options of the command of that name, as for \code{\link{bcpc}}: \code{level} for all; \code{monitor} and
    \code{expr} for \code{summary} and \code{predict}; \code{by} and \code{id} for \code{plot} and \code{report};
    \code{overwrite} and \code{no_subjects} for \code{report}.}
  \item{sentences}{Whether to give words in place of the table. \code{methods = TRUE} then adds a paragraph for a paper.}
  \item{newdata}{Rows with the fitted data's columns. Outcomes may be left out.}
  \item{which}{How the figures' names begin: \code{"population"}, \code{"subjects"}, \code{"trajectories"},
    \code{"change"}, \code{"lag"}, \code{"predictive"}, \code{"chains"} or \code{"priors"}. By default it is the first of
    these or, for a model with no curves, the last.}
  \item{file}{The page to write. It shows single subjects unless \code{no_subjects = TRUE}.}
}
\value{
The first three give data frames, with the columns of the commands' CSV. \code{plot} invisibly gives the figures' panels and
marks, as lists, and \code{report} the file's name.
}
\examples{
cohort <- shipped("cohort.csv")
fit <- bcpc("smooth_polynomial", cohort, prior = "scenario1", seed = 1, threads = 2)
findings(fit, sentences = TRUE)
summary(fit, expr = c(second_first = "change[2] < change[1]"))
predict(fit, data.frame(id = 1, t = 25))
plot(fit)
}
