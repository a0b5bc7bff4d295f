module lathe

go 1.26
