module example.com/extism-go

go 1.24
