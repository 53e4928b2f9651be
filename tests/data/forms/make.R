# Writes the binary files beside it. Needs R's haven and openxlsx. Run it in this folder.
visits <- data.frame(
  id = c("007", "B12", "B12"),
  seen = as.Date(c("2020-01-15", "2020-02-29", NA)),
  score = c(28.5, NA, -3)
)

spss <- visits
spss$score <- haven::labelled_spss(c(28.5, 99, -3), labels = c(refused = 99), na_values = 99)
haven::write_sav(spss, "visits.sav")

stata <- visits
stata$score[2] <- haven::tagged_na("a")
haven::write_dta(stata, "visits.dta")
haven::write_dta(stata, "visits-old.dta", version = 10)

haven::write_sas(visits, "visits.sas7bdat")

book <- openxlsx::createWorkbook(creator = "")
openxlsx::addWorksheet(book, "notes", visible = FALSE)
openxlsx::writeData(book, "notes", data.frame(other = 1))
openxlsx::addWorksheet(book, "visits")
openxlsx::writeData(book, "visits", "Memory clinic & visits")
openxlsx::writeData(book, "visits", visits, startRow = 3, startCol = 2)
openxlsx::writeData(book, "visits", "a remark beside the table", startRow = 9, startCol = 7)
openxlsx::saveWorkbook(book, "visits.xlsx", overwrite = TRUE)

# One row. Each column is named for its format.
formatted <- function(attribute, values) {
  columns <- Map(function(value, format) `attr<-`(value, attribute, format), values, names(values))
  as.data.frame(setNames(columns, sub("^_+", "", gsub("\\W", "_", names(values)))))
}
july <- as.numeric(as.Date("2020-07-01") - as.Date("1960-01-01"))
noon <- (july + 0.5) * 86400

haven::write_dta(formatted("format.stata", list(
  "%tm" = 726, "%tq" = 242, "%th" = 121, "%ty" = 2020, "%tw" = 3146, "%-tmCCYY" = -1,
  "%tc" = noon * 1000, "%tC" = (noon + 27) * 1000, "%tcHH:MM" = 6 * 3600000, "%tg" = 5, "%03.0f" = 7, "%tbdays" = 3
)), "formats.dta")

haven::write_sav(formatted("format.spss", list(
  MOYR8 = (july + 137775) * 86400, TIME8 = 6 * 3600, DTIME11 = 36 * 3600, WKDAY9 = 3, N3 = 7
)), "formats.sav")

haven::write_sas(formatted("format.sas", list(
  YYMON = july, DEUDFDD = july, DTYEAR = noon, E8601DZ = noon, TOD = noon, TIMEAMPM = 6 * 3600, HHMM = 36 * 3600,
  YEARGRP = 2020, Z3 = 7
)), "formats.sas7bdat")
