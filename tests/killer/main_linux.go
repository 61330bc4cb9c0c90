// Command killer runs a program and causes a fault just before its Nth point. A point is a system call with an
// effect: starting or awaiting a program, changing a file, or sending to a socket. Programs that it started run on,
// as after a real kill.
//
//	killer [FLAG...] N PROGRAM [ARG...]
//
// Standard error lists the points. Its last line is "killed before point N" or "finished in N points".
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var (
	stepLog = flag.String("steps", "", "count only the points in the runner's steps, which it logs to this `file`")
	hangUp  = flag.Bool("hangup", false, "send SIGHUP to the whole process group, as a closed terminal does, in place of SIGKILL")
	shell   = flag.String("run", "", "run this shell `command` in place of a kill, and let the program go on")
	delay   = flag.Duration("delay", 0, "hold the program at the point for this long first, while the programs that it started work")
)

// syscallInfo is the kernel's struct ptrace_syscall_info, as filled on entry.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

func main() {
	flag.Parse()
	fatal, err := strconv.Atoi(flag.Arg(0))
	must(err)
	runtime.LockOSThread()
	pid := start(flag.Args()[1:])
	for points := 0; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		must(err)
		signal := status.StopSignal()
		switch {
		case thread == pid && status.Signaled():
			fmt.Fprintln(os.Stderr, "killed before point", points)
			return
		case thread == pid && status.Exited():
			fmt.Fprintln(os.Stderr, "finished in", points, "points")
			return
		case !status.Stopped():
			continue
		case signal == unix.SIGTRAP|0x80:
			signal = 0
			if point := pointAt(thread); point != "" {
				points++
				if fmt.Fprintf(os.Stderr, "point %d: %s\n", points, point); points == fatal {
					causeFault(pid)
				}
			}
		case signal == unix.SIGTRAP || signal == unix.SIGSTOP:
			signal = 0
		}
		// The thread may be gone by now.
		_ = unix.PtraceSyscall(thread, int(signal))
	}
}

func start(argv []string) (pid int) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if *stepLog != "" {
		must(os.WriteFile(*stepLog, nil, 0o600))
		cmd.Env = append(os.Environ(), "GOPACK_STEP_LOG="+*stepLog)
	}
	must(cmd.Start())
	pid = cmd.Process.Pid
	_, err := unix.Wait4(pid, nil, 0, nil)
	must(err)
	must(unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
	must(unix.PtraceSyscall(pid, 0))
	return pid
}

func causeFault(pid int) {
	time.Sleep(*delay)
	switch {
	case *shell != "":
		if output, err := exec.Command("sh", "-c", *shell).CombinedOutput(); err != nil {
			log.Fatalf("%s: %v: %s", *shell, err, output)
		}
	case *hangUp:
		must(unix.Kill(-pid, unix.SIGHUP))
	default:
		must(unix.Kill(pid, unix.SIGKILL))
	}
}

// pointAt describes the point at which the thread has stopped. It returns "" if this is none.
func pointAt(thread int) string {
	effect := effectAt(thread)
	if effect == "" || *stepLog == "" {
		return effect
	}
	if step := currentStep(); step != "" {
		return effect + " in " + step
	}
	return ""
}

// currentStep returns the last line of a resource that has not ended. One resource's step may change another resource.
func currentStep() string {
	text, err := os.ReadFile(*stepLog)
	must(err)
	var open []string
	for line := range strings.Lines(string(text)) {
		resource, _ := strconv.QuotedPrefix(line)
		if last := len(open) - 1; last >= 0 && strings.HasPrefix(open[last], resource) {
			open = open[:last]
		}
		if line != resource+" end\n" {
			open = append(open, strings.TrimSpace(line))
		}
	}
	return strings.Join(open, " > ")
}

func effectAt(thread int) string {
	var call syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return ""
	}
	switch call.number {
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_LINKAT, unix.SYS_SYMLINKAT,
		unix.SYS_FSYNC, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
		unix.SYS_COPY_FILE_RANGE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE:
		return "file"
	case unix.SYS_SENDMSG:
		return "send"
	case unix.SYS_WAITID:
		return "wait"
	case unix.SYS_CLONE:
		if call.args[0]&unix.CLONE_VFORK != 0 {
			return "start"
		}
	case unix.SYS_OPENAT:
		if call.args[2]&unix.O_CREAT != 0 {
			return "file"
		}
	case unix.SYS_WRITE:
		switch target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0])); {
		case strings.HasPrefix(target, "socket:"):
			return "send"
		case strings.HasPrefix(target, "/") && target != *stepLog:
			return "file"
		}
	}
	return ""
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
