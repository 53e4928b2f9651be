\name{compare}
\alias{compare}
\alias{loo.bcpc_fit}
\title{Compare Fits by How Well They Predict}
\description{
\code{compare} ranks fits of the same observations by leave-one-out cross-validation, and gives their DIC and WAIC.
\code{loo::loo} gives one fit's estimate as an object of that package.
}
\usage{
compare(..., by = NULL, refits = NULL, threads = NULL)

\method{loo}{bcpc_fit}(x, by = NULL, ...)
}
\arguments{
  \item{\dots}{For \code{compare}, the fits, which may be given names. For \code{loo}, arguments of its method for matrices.}
  \item{by}{The column of subjects, each of whom is left out whole, with their own effects integrated out. By default
    \code{compare} leaves out single observations, and \code{loo} the subjects if the model shows a column of them.
    \code{FALSE} means observations.}
  \item{refits}{The most refits of one fit, to repair unreliable estimates. The default is 20.}
  \item{threads}{By default, every processor.}
  \item{x}{A fit.}
}
\details{
Prefer \code{compare} to \code{loo::loo_compare}. It repairs estimates, pairs the cases by what they are, and refuses fits
whose scores do not measure the same thing.
}
\value{A data frame with a row a fit; or a \code{psis_loo}.}
\examples{
line <- "model {
  for (i in 1:length(dist)) { dist[i] ~ dnorm(a + b * speed[i], sd = sigma) }
  a ~ dnorm(0, sd = 100)
  b ~ dnorm(0, sd = 100)
  sigma ~ dunif(0, 100)
}"
sloped <- bcpc(line, cars, seed = 1)
flat <- bcpc(line, cars, prior = "b <- 0", seed = 1)
compare(sloped, flat)[c("run", "elpd_diff", "se_diff")]
}
