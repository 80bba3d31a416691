package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/lockstock/lockstock/tests/cluster"
)

// describeMachine says when, on what and of which commit figures were measured.
func describeMachine(ctx context.Context, c *cluster.Cluster) (string, error) {
	sync, err := timeSync(c)
	if err != nil {
		return "", err
	}
	processor := runtime.GOOS + "/" + runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
		processor = string(model[1]) + ", " + processor
	}
	commit, err := exec.CommandContext(ctx, "git", "describe", "--tags", "--always").Output()
	if err != nil {
		commit = []byte("devel")
	}
	return fmt.Sprintf("%s, on %d cores (%s) and a disk that syncs in %.2f ms; Lockstock %s, %s",
		time.Now().Format(time.DateOnly), runtime.NumCPU(), processor, sync, strings.TrimSpace(string(commit)), runtime.Version()), nil
}

// timeSync returns the median milliseconds to append and sync a block where the servers keep their data.
func timeSync(c *cluster.Cluster) (float64, error) {
	dir, err := c.TempDir()
	if err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return 0, err
	}
	defer file.Close()
	times := make([]float64, 101)
	for i := range times {
		start := time.Now()
		if _, err := file.Write(make([]byte, 4096)); err != nil {
			return 0, err
		}
		if err := file.Sync(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start).Seconds() * 1000
	}
	return median(times), nil
}

// ask sends a server a question after which it hangs up, and returns the pattern's group in the reply.
func ask(ctx context.Context, addr, question, pattern string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, question); err != nil {
		return "", err
	}
	reply, err := io.ReadAll(conn)
	if match := regexp.MustCompile(pattern).FindSubmatch(reply); match != nil {
		return string(match[1]), nil
	} else if err != nil {
		return "", err
	}
	return "", fmt.Errorf("%q was answered %q", question, reply)
}

func moduleVersion(path string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == path {
				return strings.TrimPrefix(module.Version, "v")
			}
		}
	}
	return "of go.mod"
}
