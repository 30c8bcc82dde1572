module wasi

go 1.24.0

require mortise v0.0.0

require (
	github.com/philhofer/fwd v1.2.0 // indirect
	github.com/tinylib/msgp v1.6.5 // indirect
)

replace mortise => ../../../sdk-go
