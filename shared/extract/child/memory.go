package child

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

// measureInterval is how often memory is measured while a file is being read.
func measureInterval() time.Duration {
	if runtime.GOOS == "linux" {
		return 10 * time.Millisecond
	}
	return 200 * time.Millisecond
}

// residentBytes is a process's memory. It is 0 for one that has ended, and on
// Windows, which has neither /proc nor ps.
func residentBytes(pid int) int64 {
	if runtime.GOOS == "linux" {
		return residentFromProc(pid)
	}
	return residentFromPS(pid)
}

func residentFromProc(pid int) int64 {
	line, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0
	}
	var mappedPages, residentPages int64
	if _, err := fmt.Sscan(string(line), &mappedPages, &residentPages); err != nil {
		return 0
	}
	return residentPages * int64(os.Getpagesize())
}

func residentFromPS(pid int) int64 {
	line, err := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return 0
	}
	var kilobytes int64
	if _, err := fmt.Sscan(string(line), &kilobytes); err != nil {
		return 0
	}
	return kilobytes << 10
}
