package benchmarks

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
)

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

// describeClient names this machine's kind, and nothing that identifies it.
func describeClient() string {
	cpus := fmt.Sprint(runtime.NumCPU(), " CPUs")
	info, _ := os.ReadFile("/proc/cpuinfo") // Linux only
	if model := cpuModel.FindSubmatch(info); model != nil {
		cpus += fmt.Sprintf(" (%s)", model[1])
	}
	return fmt.Sprintf("%s/%s, %s, %s", runtime.GOOS, runtime.GOARCH, cpus, runtime.Version())
}
