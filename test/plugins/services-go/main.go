// Each capability answers with a list of what it was told. This file has the SDK's services, and standard.go the rest.
package main

import (
	"errors"
	"time"

	"mortise"
	"mortise/admin"
	"mortise/env"
	"mortise/files"
	"mortise/job"
	"mortise/kv"
	"mortise/shared"
	"mortise/timer"
)

func init() {
	provide("admin", func(string) []any { return []any{must(admin.Stats())[0].Name} })
	provide("basics", basics)
	provide("context", sections)
	provide("env", variables)
	provide("files", mounts)
	provide("job", jobs)
	provide("kv", storage)
	provide("timer", timers)
	mortise.On("timer.*", ring)
}

func main() {}

func provide(name string, report func(string) []any) {
	mortise.Provide("services."+name, func(input string) ([]any, error) { return report(input), nil })
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func basics(string) []any {
	check(mortise.Progress("half"))
	call := must(mortise.Context())
	return []any{must(mortise.GetConfig[Config]()).Size, call.Plugin, call.Values}
}

func sections(string) []any {
	empty := must(shared.Get[string]("board"))
	version := must(shared.SetIf("board", "one", empty.Version))
	_, stale := shared.SetIf("board", "two", empty.Version)
	change := must(shared.History[string]("board"))[0]
	return []any{mortise.Code(stale), change.Version == version, change.Writer, change.Value}
}

func variables(string) []any {
	colour, set, err := env.Get("COLOUR")
	check(err)
	_, _, denied := env.Get("HOME")
	return []any{colour, set, mortise.Code(denied), must(env.List())}
}

func mounts(string) []any {
	check(
		files.Mkdir("data/box"),
		files.Write("data/a", []byte("hello")),
		files.Append("data/a", []byte(" world")),
		files.WriteAt("data/a", 0, []byte("J")),
		files.Truncate("data/a", 9),
		files.Rename("data/a", "data/box/b"),
	)
	told := []any{must(files.Mounts()), must(files.List("data")), must(files.Stat("data/box/b")).Size}
	told = append(told, must(files.ReadText("data/box/b")), string(must(files.ReadAt("data/box/b", 6, 2))))
	check(files.Remove("data/box/b"), files.RemoveAll("data/box"))
	_, gone := files.Read("data/box/b")
	return append(told, mortise.Code(gone))
}

func jobs(string) []any {
	good, bad := must(job.Defer(0)), must(job.Defer(time.Minute))
	before := must(job.Get[int](good)).State
	check(job.Complete(good, 7), job.Fail(bad, errors.New("it broke")))
	return []any{before, must(job.Get[int](good)).Value, must(job.Get[int](bad)).State}
}

func storage(string) []any {
	check(kv.Set("n/a", 1), kv.Set("n/b", 2), kv.Set("other", 3), kv.Delete("other"))
	_, found, err := kv.Get[int]("other")
	check(err)
	first := must(kv.List[int](kv.Query{Prefix: "n/", Limit: 1}))
	swap := new(kv.Batch).Check("n/a", 1).Set("n/a", 5).Delete("n/b")
	return []any{found, first, must(swap.Apply()), must(swap.Apply())}
}

func timers(string) []any {
	check(timer.Sleep(time.Millisecond), timer.Once("first", 100*time.Millisecond, "once"))
	return nil
}

func ring(event mortise.Event[string]) error {
	if event.Topic == "timer.first" {
		check(timer.Every("second", 100*time.Millisecond, "every"))
	} else {
		check(timer.Stop("second"))
	}
	return mortise.Emit("services.rang", event.Payload)
}
