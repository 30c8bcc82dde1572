// An Extism plugin on Go's own runtime and WASI, with the exports of test/peers/extism-rust.
// It uses no PDK: host.go declares the host's functions.
package main

import (
	"encoding/json"
	"fmt"
	"os"
)

func main() {}

//go:wasmexport echo
func echo() int32 { return output(input()) }

//go:wasmexport setting
func setting() int32 { return output(read(configGet(store(input())))) }

//go:wasmexport append
func appendToVariable() int32 {
	var value uint64
	if text := input(); text != "" {
		if kept := varGet(store("kept")); kept != 0 {
			text = read(kept) + text
		}
		value = store(text)
	}
	varSet(store("kept"), value)
	return output(read(varGet(store("kept"))))
}

//go:wasmexport logs
func logs() int32 {
	names := []string{"trace", "debug", "info", "warn", "error"}
	for level, log := range []func(uint64){logTrace, logDebug, logInfo, logWarn, logError} {
		if int32(level) >= getLogLevel() {
			log(store(names[level] + " " + input()))
		}
	}
	return 0
}

//go:wasmexport fail
func fail() int32 {
	errorSet(store(input()))
	return 1
}

//go:wasmexport fetch
func fetch() int32 {
	request, _ := json.Marshal(map[string]any{"url": input(), "method": "POST", "headers": map[string]string{"x-from": "plugin"}})
	body := read(httpRequest(store(string(request)), store("ping")))
	headers := map[string]string{"x-answer": "none"}
	_ = json.Unmarshal([]byte(read(httpHeaders())), &headers)
	return output(fmt.Sprint(httpStatusCode(), " ", headers["x-answer"], " ", body))
}

//go:wasmexport custom
func custom() int32 { return output(fmt.Sprint(read(shout(store(input()))), " ", scale(3, 1.5))) }

//go:wasmexport blocks
func blocks() int32 {
	block := alloc(11)
	made := fmt.Sprint(length(inputOffset()), length(block), lengthUnsafe(block), loadU64(block))
	storeU8(block+10, 7)
	last := loadU8(block + 10)
	free(block)
	return output(made + " " + fmt.Sprint(last, length(block), errorGet()))
}

//go:wasmexport cat
func cat() int32 {
	content, err := os.ReadFile(input())
	if err != nil {
		return output("unreadable")
	}
	return output(string(content))
}
