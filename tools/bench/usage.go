//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// pid stands for a process and its children.
type pid int

// tick is the unit of the times in /proc.
const tick = 10 * time.Millisecond

// family returns the folders in /proc of p and its children.
func (p pid) family() (dirs []string) {
	all, _ := filepath.Glob("/proc/[0-9]*") // The pattern is valid.
	for _, dir := range all {
		const parent = 1
		if dir == fmt.Sprint("/proc/", p) || stat(dir)[parent] == float64(p) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// stat returns the numbers that follow a process's name. They are zero if it has just ended.
func stat(dir string) (numbers [15]float64) {
	text, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(text[strings.LastIndex(string(text), ")")+1:]))
	for i := range min(len(fields), len(numbers)) {
		numbers[i], _ = strconv.ParseFloat(fields[i], 64)
	}
	return numbers
}

// cpu is the processor time so far, that of children who have ended included.
func (p pid) cpu() (used time.Duration) {
	for _, dir := range p.family() {
		n := stat(dir)
		used += time.Duration(n[11]+n[12]+n[13]+n[14]) * tick
	}
	return used
}

// ownCPU is the processor time of the benchmark itself, which runs the clients and the simulator.
func ownCPU() time.Duration {
	n := stat("/proc/self")
	return time.Duration(n[11]+n[12]) * tick
}

// memory is the proportional set size in MiB, which counts a shared page once.
func (p pid) memory() (size float64) {
	for _, dir := range p.family() {
		kib, _ := strconv.ParseFloat(lookUp(dir+"/smaps_rollup", `Pss:\s+(\d+)`), 64)
		size += kib / 1024
	}
	return size
}

// peakMemory is the most that p itself has had resident, in MiB.
func (p pid) peakMemory() float64 {
	kib, _ := strconv.ParseFloat(lookUp(fmt.Sprint("/proc/", p, "/status"), `VmHWM:\s+(\d+)`), 64)
	return kib / 1024
}

func lookUp(file, pattern string) string {
	text, _ := os.ReadFile(file)
	if found := regexp.MustCompile(pattern).FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}

func machine() string {
	kib, _ := strconv.ParseFloat(lookUp("/proc/meminfo", `MemTotal:\s+(\d+)`), 64)
	return fmt.Sprintf("%d cores of %s, %.0f GiB, %s, %d clients on the same cores",
		runtime.NumCPU(), lookUp("/proc/cpuinfo", `model name\s*: (.*)`), kib/(1<<20), runtime.Version(), clients)
}
