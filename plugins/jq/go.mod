module jq

go 1.24.0

require (
	github.com/itchyny/gojq v0.12.20
	mortise v0.0.0
)

require (
	github.com/itchyny/timefmt-go v0.1.9 // indirect
	github.com/philhofer/fwd v1.2.0 // indirect
	github.com/tinylib/msgp v1.6.5 // indirect
)

replace mortise => ../../sdk-go
