\name{draws}
\alias{as.mcmc.list.bcpc_fit}
\alias{as_draws.bcpc_fit}
\title{A Fit's Draws}
\description{The unrounded draws, for the packages \pkg{coda} and \pkg{posterior}.}
\usage{
\method{as.mcmc.list}{bcpc_fit}(x, ...)

\method{as_draws}{bcpc_fit}(x, ...)
}
\arguments{
  \item{x}{A fit.}
  \item{\dots}{\code{monitor} and \code{expr} choose any nodes or expressions, in place of the monitored nodes.}
}
\value{An \code{mcmc.list}, whose iterations count from the start of warm-up; or a \code{draws_array}.}
\examples{
fit <- bcpc("model { y ~ dbin(p, 10); p ~ dbeta(1, 1) }", list(y = 7))
summary(coda::as.mcmc.list(fit, expr = c(odds = "p / (1 - p)")))
}
