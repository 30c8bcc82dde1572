package main

import "encoding/binary"

//go:wasmimport extism:host/env alloc
func alloc(length uint64) uint64

//go:wasmimport extism:host/env free
func free(at uint64)

//go:wasmimport extism:host/env length
func length(at uint64) uint64

//go:wasmimport extism:host/env length_unsafe
func lengthUnsafe(at uint64) uint64

//go:wasmimport extism:host/env load_u8
func loadU8(at uint64) uint32

//go:wasmimport extism:host/env load_u64
func loadU64(at uint64) uint64

//go:wasmimport extism:host/env store_u8
func storeU8(at uint64, value uint32)

//go:wasmimport extism:host/env store_u64
func storeU64(at, value uint64)

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env input_offset
func inputOffset() uint64

//go:wasmimport extism:host/env input_load_u8
func inputLoadU8(at uint64) uint32

//go:wasmimport extism:host/env input_load_u64
func inputLoadU64(at uint64) uint64

//go:wasmimport extism:host/env output_set
func outputSet(at, length uint64)

//go:wasmimport extism:host/env error_set
func errorSet(at uint64)

//go:wasmimport extism:host/env error_get
func errorGet() uint64

//go:wasmimport extism:host/env config_get
func configGet(key uint64) uint64

//go:wasmimport extism:host/env var_get
func varGet(key uint64) uint64

//go:wasmimport extism:host/env var_set
func varSet(key, value uint64)

//go:wasmimport extism:host/env http_request
func httpRequest(request, body uint64) uint64

//go:wasmimport extism:host/env http_status_code
func httpStatusCode() int32

//go:wasmimport extism:host/env http_headers
func httpHeaders() uint64

//go:wasmimport extism:host/env get_log_level
func getLogLevel() int32

//go:wasmimport extism:host/env log_trace
func logTrace(at uint64)

//go:wasmimport extism:host/env log_debug
func logDebug(at uint64)

//go:wasmimport extism:host/env log_info
func logInfo(at uint64)

//go:wasmimport extism:host/env log_warn
func logWarn(at uint64)

//go:wasmimport extism:host/env log_error
func logError(at uint64)

//go:wasmimport extism:host/user shout
func shout(text uint64) uint64

//go:wasmimport math scale
func scale(count int32, by float64) float64

func gather(at, count uint64, word func(uint64) uint64, single func(uint64) uint32) string {
	var bytes []byte
	for ; count >= 8; at, count = at+8, count-8 {
		bytes = binary.LittleEndian.AppendUint64(bytes, word(at))
	}
	for ; count > 0; at, count = at+1, count-1 {
		bytes = append(bytes, byte(single(at)))
	}
	return string(bytes)
}

func input() string { return gather(0, inputLength(), inputLoadU64, inputLoadU8) }

func read(at uint64) string {
	if at == 0 {
		return "unset"
	}
	return gather(at, length(at), loadU64, loadU8)
}

func store(text string) uint64 {
	bytes := []byte(text)
	block := alloc(uint64(len(bytes)))
	at := block
	for ; len(bytes) >= 8; at, bytes = at+8, bytes[8:] {
		storeU64(at, binary.LittleEndian.Uint64(bytes))
	}
	for index, value := range bytes {
		storeU8(at+uint64(index), uint32(value))
	}
	return block
}

func output(text string) int32 {
	outputSet(store(text), uint64(len(text)))
	return 0
}
