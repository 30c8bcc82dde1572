// Package transport lets net/http, and the clients that are built on it, make requests through the host.
//
//	func init() { http.DefaultTransport = transport.Host{} }
package transport

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"mortise/fetch"
)

// Host is an [http.RoundTripper]. The host follows redirects itself, checking each against the grants.
type Host struct{}

// RoundTrip sends a request. The response's body is streamed.
func (Host) RoundTrip(request *http.Request) (*http.Response, error) {
	out := fetch.Request{URL: request.URL.String(), Method: request.Method, Headers: map[string]string{}}
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if out.Body, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	for name, values := range request.Header {
		out.Headers[name] = strings.Join(values, separator(name))
	}

	head, body, err := fetch.Stream(out)
	if err != nil {
		return nil, err
	}
	header := make(http.Header, len(head.Headers))
	for name, value := range head.Headers {
		header.Set(name, value)
	}
	return &http.Response{
		Status:     fmt.Sprintf("%d %s", head.Status, http.StatusText(head.Status)),
		StatusCode: head.Status,
		Proto:      "HTTP/1.1",
		ProtoMajor: 1,
		ProtoMinor: 1,
		Header:     header,
		Body:       body,
		// The host may have decompressed the body, so the header's length cannot be relied on.
		ContentLength: -1,
		Request:       request,
	}, nil
}

func separator(header string) string {
	if strings.EqualFold(header, "cookie") {
		return "; "
	}
	return ", "
}
