// Package fetch makes HTTP requests to the hosts that the plugin is granted with net:HOST.
// It does without net/http, which adds megabytes to a binary. Package transport serves code that needs that.
package fetch

import (
	"io"

	"mortise"
)

// Request is an HTTP request. A header or the query may hold {{secret:NAME}}, which the host fills in.
type Request struct {
	URL string `json:"url"`
	// Method is GET if it is empty.
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
}

// Head is a response without its body. A status such as 404 is no error.
type Head struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	// URL is where any redirects led.
	URL string `json:"url"`
}

// Response is a whole response.
type Response struct {
	Head
	Body []byte `json:"body"`
}

// Get fetches a URL.
//
//	response, err := fetch.Get("https://api.example.com/now?key={{secret:WEATHER_KEY}}")
func Get(url string) (Response, error) {
	return Do(Request{URL: url})
}

// Do sends a request, and waits for all of the response.
func Do(request Request) (Response, error) {
	return mortise.Call[Response]("http.fetch", request)
}

// Stream sends a request, and returns once the headers are there. The caller closes the body.
//
//	head, body, err := fetch.Stream(fetch.Request{URL: url})
func Stream(request Request) (Head, io.ReadCloser, error) {
	type streamed struct {
		Request
		Stream bool `json:"stream"`
	}
	type opened struct {
		Head
		Stream int64 `json:"stream"`
	}
	response, err := mortise.Call[opened]("http.fetch", streamed{request, true})
	if err != nil {
		return Head{}, nil, err
	}
	return response.Head, &body{Stream: response.Stream}, nil
}

type body struct {
	Stream int64 `json:"stream"`
	unread []byte
	// end is why there is no more. The host has then let go of the stream.
	end error
}

func (b *body) Read(into []byte) (int, error) {
	for len(b.unread) == 0 {
		if b.end != nil {
			return 0, b.end
		}
		if b.unread, b.end = mortise.Call[[]byte]("http.read", b); b.unread == nil && b.end == nil {
			b.end = io.EOF
		}
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *body) Close() error {
	open := b.end == nil
	b.unread, b.end = nil, io.ErrClosedPipe
	if !open {
		return nil
	}
	return mortise.Do("http.close", b)
}
