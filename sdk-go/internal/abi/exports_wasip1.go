package abi

import "unsafe"

// The host reads a reply after the export returns, so the collector must see it until the next call.
var reply struct {
	result result
	keep   [][]byte
}

//go:wasmexport mortise:plugin/guest@0.1.0#lifecycle
func lifecycle(name, nameLength uint32, json bool, data, length uint32) unsafe.Pointer {
	return serve(Lifecycle, span{name, nameLength}, value{json, span{data, length}}, value{})
}

//go:wasmexport mortise:plugin/guest@0.1.0#invoke
func invoke(name, nameLength uint32, json bool, data, length uint32) unsafe.Pointer {
	return serve(Invoke, span{name, nameLength}, value{json, span{data, length}}, value{})
}

//go:wasmexport mortise:plugin/guest@0.1.0#on-event
func onEvent(name, nameLength uint32, json bool, data, length uint32, metaJSON bool, meta, metaLength uint32) unsafe.Pointer {
	return serve(OnEvent, span{name, nameLength}, value{json, span{data, length}}, value{metaJSON, span{meta, metaLength}})
}

func serve(export Export, name span, input, meta value) unsafe.Pointer {
	clear(reply.keep)
	reply.keep = reply.keep[:0]
	ownName, ownInput, ownMeta := string(name.view()), input.lift(), meta.lift()
	release()

	output, failure := Serve(export, ownName, ownInput, ownMeta)

	hold()
	if reply.result.failed = failure != nil; failure == nil {
		*success[value](&reply.result) = value{data: lend(output)}
	} else {
		reply.result.fault = fault{
			code:       lend([]byte(failure.Code)),
			message:    lend([]byte(failure.Message)),
			hasDetails: failure.Details.Data != nil,
			details:    value{data: lend(failure.Details.Data)},
			transient:  failure.Transient,
		}
	}
	return unsafe.Pointer(&reply.result)
}

func lend(data []byte) span {
	reply.keep = append(reply.keep, data)
	return spanOf(data)
}
