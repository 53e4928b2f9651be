\name{command}
\alias{command}
\title{Run Any of bcpc's Commands}
\description{For those that have no function of their own, such as \code{explain}, \code{sensitivity}, \code{profile},
\code{simulate} and \code{study}.}
\usage{command(name, ..., progress = interactive())}
\arguments{
  \item{name}{The command.}
  \item{\dots}{Its operands, which are models or fits and have no names; and its options, as for \code{\link{bcpc}}.}
  \item{progress}{Whether to show a bar.}
}
\value{The command's table as a data frame, a list of them if it has several, or else its text.}
\examples{
coin <- "model { y ~ dbin(p, 10); p ~ dbeta(1, 1) }"
command("explain", coin, data = list(y = 7))
command("sensitivity", coin, data = list(y = 7), scenario = "p ~ dbeta(20, 20)")
}
