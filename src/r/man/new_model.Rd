\name{new_model}
\alias{new_model}
\alias{shipped}
\title{Models and Data to Start From}
\description{
\code{new_model} writes a hierarchical change point model for a table with a row a visit. \code{shipped} gives one of the
models, priors or example data that come with bcpc, or lists them.
}
\usage{
new_model(id, time, outcome, ...)

shipped(name = NULL)
}
\arguments{
  \item{id}{The column of subjects.}
  \item{time}{A column, or an expression of columns, as text.}
  \item{outcome}{The same, for each outcome.}
  \item{\dots}{Other options of the command \code{new}. \code{covariates}, \code{on_level}, \code{on_slope},
    \code{on_change} and \code{each_visit} take formulas. \code{family}, \code{ceiling} and \code{floor} may be named by
    outcome. The rest are \code{curve}, \code{correlate}, \code{changes_if}, \code{align}, \code{event} and \code{entry}.}
  \item{name}{A shipped file's name.}
}
\value{Text, which \code{\link{bcpc}} takes and \code{writeLines} saves for editing. Shipped data and the list are data frames.}
\examples{
new_model("ID", "age", c("MMSE", "IST"), covariates = ~ CEP + male, ceiling = c(MMSE = 30))
shipped()
head(shipped("pbcseq.csv"))
}
