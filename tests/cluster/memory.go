package cluster

import (
	"fmt"
	"os"
	"strings"
)

// PeakMiB returns the most memory that the process has had resident. It needs Linux.
func (p *Process) PeakMiB() (float64, error) { return PeakMiB(p.PID()) }

// PeakMiB is [Process.PeakMiB] for any process. It fails once that has ended.
func PeakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(peak, &kib)
	return kib / 1024, err
}
