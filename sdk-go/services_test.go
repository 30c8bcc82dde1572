//go:build !wasip1

package mortise_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"mortise"
	"mortise/admin"
	"mortise/env"
	"mortise/fetch"
	"mortise/files"
	"mortise/internal/abi"
	"mortise/internal/wire"
	"mortise/job"
	"mortise/kv"
	"mortise/logs"
	"mortise/shared"
	"mortise/timer"
	"mortise/transport"
)

// scriptHost answers each call with the next reply, or else null, and records what it was asked. A string is JSON.
func scriptHost(replies []any) *[]string {
	var calls []string
	abi.Call = func(capability string, data []byte) (abi.Value, *abi.Fault) {
		var input, reply any
		_ = wire.Decode(data, &input)
		text, _ := json.Marshal(input)
		if calls = append(calls, capability+" "+string(text)); len(calls) <= len(replies) {
			reply = replies[len(calls)-1]
		}
		switch reply := reply.(type) {
		case *abi.Fault:
			return abi.Value{}, reply
		case string:
			return abi.Value{Data: []byte(reply), JSON: true}, nil
		}
		data, _ = wire.Append(nil, reply)
		return abi.Value{Data: data}, nil
	}
	return &calls
}

func show(results ...any) string {
	return strings.TrimSpace(strings.ReplaceAll(fmt.Sprintln(results...), "<nil>", ""))
}

func post() string {
	response, err := (&http.Client{Transport: transport.Host{}}).Post("https://a.test/", "text/plain", strings.NewReader("hi"))
	if err != nil {
		return show(mortise.Code(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return show(response.Status, response.Header.Get("X-A"), string(body), err)
}

func TestServices(t *testing.T) {
	const posted = `http.fetch {"body":"aGk=","headers":{"Content-Type":"text/plain"},"method":"POST","stream":true,"url":"https://a.test/"}`
	const opened = `{"status":201,"headers":{"x-a":"1"},"stream":7}`
	conflict := &abi.Fault{Code: "failed", Details: abi.Value{Data: []byte(`{"code":"conflict"}`), JSON: true}}

	for _, c := range []struct {
		run     func() string
		calls   string
		replies []any
		want    string
	}{
		{func() string { return show(kv.Get[int]("a")) }, `kv.get {"key":"a"}`, []any{0}, "0 true"},
		{func() string { return show(kv.Get[int]("a")) }, `kv.get {"key":"a"}`, nil, "0 false"},
		{func() string { return show(kv.Get[int]("a")) }, `kv.get {"key":"a"}`, []any{true},
			"0 false The output of kv.get does not fit its Go type: expected int, found a boolean"},
		{func() string { return show(kv.List[int](kv.Query{Limit: 1})) }, `kv.list {"limit":1}`,
			[]any{`{"entries":[{"key":"a","value":1}],"more":true}`}, "{[{a 1}] true}"},
		{func() string { return show(new(kv.Batch).Check("a", nil).Delete("b").Apply()) },
			`kv.batch {"operations":[{"key":"a","op":"check","value":null},{"key":"b","op":"delete"}]}`, []any{true}, "true"},
		{func() string { return show(files.ReadText("data/a")) }, `fs.read {"encoding":"utf8","path":"data/a"}`, []any{`"é"`}, "é"},
		{func() string { return show(files.Write("data/a", nil)) }, `fs.write {"data":"","path":"data/a"}`, nil, ""},
		{func() string { return show(env.Get("A")) }, `env.get {"name":"A"}`, []any{`""`}, "true"},
		{func() string { return show(timer.Once("t", time.Microsecond, 1)) },
			`timer.start {"ms":1,"name":"t","once":true,"payload":1}`, nil, ""},
		{func() string { return show(job.Defer(0)) }, `job.defer {}`, []any{`{"id":"j"}`}, "j"},
		{func() string { _, err := shared.SetIf("s", 1, 0); return mortise.Code(err) },
			`context.set {"ifVersion":0,"section":"s","value":1}`, []any{conflict}, "conflict"},
		{func() string { return show(admin.Stats()) }, `admin.stats null`, []any{`[{"name":"a","calls":2,"new":1}]`}, "[{a   false 2 0 0}]"},
		{func() string { return show(fetch.Get("https://a.test")) }, `http.fetch {"url":"https://a.test"}`,
			[]any{map[string]any{"status": 404, "body": []byte{1}}}, "{{404 map[] } [1]}"},
		{post, posted + strings.Repeat(`; http.read {"stream":7}`, 4),
			[]any{opened, []byte("a"), []byte{}, []byte("b")}, "201 Created 1 ab"},
		{post, posted, []any{&abi.Fault{Code: "denied"}}, "denied"},
		{func() string {
			_, body, _ := fetch.Stream(fetch.Request{})
			return show(body.Close(), body.Close())
		}, `http.fetch {"stream":true,"url":""}; http.close {"stream":7}`, []any{opened}, ""},
		{func() string {
			slog.New(logs.Handler{}).With("a", 1).WithGroup("g").Warn("\xff", "why", errors.New("no"), "in", time.Second)
			return ""
		}, `log.write {"fields":{"a":1,"g.in":"1s","g.why":"no"},"level":"warn","message":"` + "\uFFFD" + `"}`, nil, ""},
	} {
		calls := scriptHost(c.replies)
		if got := c.run(); got != c.want || strings.Join(*calls, "; ") != c.calls {
			t.Errorf("got %q from %v\nwant %q from %s", got, *calls, c.want, c.calls)
		}
	}
}
