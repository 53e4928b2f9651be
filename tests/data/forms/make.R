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
