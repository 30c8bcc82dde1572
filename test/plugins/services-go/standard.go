package main

import (
	cryptorand "crypto/rand"
	"io"
	"log/slog"
	randv1 "math/rand"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"mortise"
	"mortise/logs"
	"mortise/transport"
)

var drawnAtInit = rand.Int64()

func init() {
	http.DefaultTransport = transport.Host{}
	slog.SetDefault(slog.New(logs.Handler{}))

	provide("crash", crash)
	provide("goroutines", goroutines)
	provide("http", post)
	provide("os", system)
	provide("random", func(string) []any { return []any{drawnAtInit, rand.Int64(), randv1.Int63(), cryptorand.Text()} })
}

func crash(string) []any {
	mortise.Go(func() {
		var unmade map[string]int
		unmade["key"]++
	})
	select {}
}

// goroutines has several call the host while the collector runs, each with a reply that must not reach another.
func goroutines(string) []any {
	const workers, rounds = 8, 200
	counts := make(chan int)
	for worker := range workers {
		go func() {
			own := 0
			for round := range rounds {
				text := strings.Repeat(strconv.Itoa(worker), 1+round*round*4)
				if must(mortise.Call[string]("app.echo", text)) == text {
					own++
				}
				runtime.Gosched()
			}
			counts <- own
		}()
	}
	total := 0
	for range workers {
		total += <-counts
	}
	return []any{total}
}

func post(url string) []any {
	response := must(http.Post(url, "text/plain", strings.NewReader(strings.Repeat("x", 200_000))))
	defer response.Body.Close()
	return []any{response.Status, response.Header.Get("Content-Type"), len(must(io.ReadAll(response.Body)))}
}

func system(string) []any {
	start := time.Now()
	time.Sleep(5 * time.Millisecond)
	slog.Warn("Slept", "ms", 5)
	check(os.MkdirAll("/data/box", 0o777), os.WriteFile("/data/box/a", []byte("hello"), 0o666))
	text, names := must(os.ReadFile("/data/box/a")), must(os.ReadDir("/data/box"))
	check(os.RemoveAll("/data/box"))
	return []any{time.Since(start) >= 5*time.Millisecond, os.Getenv("COLOUR"), string(text), names[0].Name()}
}
