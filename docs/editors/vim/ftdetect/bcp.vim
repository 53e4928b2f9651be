autocmd BufNewFile,BufRead *.bcp setfiletype bcp
