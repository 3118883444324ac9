package benchmarks

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
)

var (
	cpuModel  = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)
	plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
)

// describeClient names this machine's kind, and nothing that identifies it.
func describeClient() string {
	cpus := fmt.Sprint(runtime.NumCPU(), " CPUs")
	info, _ := os.ReadFile("/proc/cpuinfo") // Linux only
	if model := cpuModel.FindSubmatch(info); model != nil {
		cpus += fmt.Sprintf(" (%s)", model[1])
	}
	return fmt.Sprintf("%s/%s, %s, %s", runtime.GOOS, runtime.GOARCH, cpus, runtime.Version())
}

// shellWord quotes s where a shell would otherwise split or expand it.
func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
