// The input of wasi.run is a list of commands, each a list of words. The result lists what each gave, or its error.
package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mortise"
)

// kept is the file that the command keep has opened.
var kept *os.File

func init() {
	fmt.Println("initialised")
	mortise.Provide("wasi.run", func(commands [][]string) ([]any, error) {
		results := make([]any, len(commands))
		for index, words := range commands {
			words = append(words, "", "")
			value, err := run(words[0], words[1], words[2])
			var errno syscall.Errno
			if errors.As(err, &errno) {
				value = errno.Error()
			} else if err != nil {
				value = err.Error()
			}
			results[index] = value
		}
		return results, nil
	})
}

func main() {}

func run(command, first, second string) (any, error) {
	number, _ := strconv.Atoi(second)
	switch command {
	case "read":
		data, err := os.ReadFile(first)
		return string(data), err
	case "write":
		return nil, os.WriteFile(first, []byte(second), 0o666)
	case "append":
		return nil, writeWith(os.O_APPEND, first, second)
	case "create":
		return nil, writeWith(os.O_CREATE|os.O_EXCL, first, second)
	case "seek":
		return seek(first)
	case "list":
		return list(first)
	case "size":
		info, err := os.Stat(first)
		if err != nil {
			return nil, err
		}
		return info.Size(), nil
	case "truncate":
		return nil, os.Truncate(first, int64(number))
	case "mkdir":
		return nil, os.Mkdir(first, 0o777)
	case "rename":
		return nil, syscall.Rename(first, second)
	case "symlink":
		return nil, os.Symlink(first, second)
	case "remove":
		return nil, os.Remove(first)
	case "remove-all":
		return nil, os.RemoveAll(first)
	case "keep":
		var err error
		kept, err = os.Open(first)
		return nil, err
	case "next":
		one := make([]byte, 1)
		_, err := kept.Read(one)
		return string(one), err
	case "hoard":
		for {
			if _, err := syscall.Open(first, syscall.O_RDONLY, 0); err != nil {
				return nil, err
			}
		}
	case "env":
		return os.Getenv(first), nil
	case "stdin":
		data, err := io.ReadAll(os.Stdin)
		return string(data), err
	case "stdout":
		return os.Stdout.WriteString(strings.Repeat(first, max(number, 1)))
	case "stderr":
		return os.Stderr.WriteString(first)
	case "now":
		return time.Now().UnixMilli(), nil
	case "sleep":
		start := time.Now()
		time.Sleep(time.Duration(number) * time.Millisecond)
		return time.Since(start).Milliseconds(), nil
	case "random":
		return rand.Text(), nil
	case "panic":
		go panic(first)
		select {}
	case "exit":
		os.Exit(number)
	}
	return nil, fmt.Errorf("no command %s", command)
}

func writeWith(flags int, path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// seek writes X over the second byte and Y over the last, and then reads from the second on.
func seek(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	_, first := file.WriteAt([]byte("X"), 1)
	_, second := file.Seek(-1, io.SeekEnd)
	_, third := file.WriteString("Y")
	_, fourth := file.Seek(1, io.SeekStart)
	data, err := io.ReadAll(file)
	return string(data), errors.Join(first, second, third, fourth, err, file.Close())
}

func list(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	names := []string{}
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
