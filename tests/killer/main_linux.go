// Command killer runs a program and kills it just before its Nth step, so that the released binary
// needs no hooks for the fault tests. A step is a system call with an effect: starting or awaiting a
// program, changing a file, or sending to a socket. Programs that it started run on, as after a real kill.
//
//	killer N PROGRAM [ARG...]
//
// The last line of standard error is "killed before step N" or "finished in N steps".
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallInfo is the kernel's struct ptrace_syscall_info, as filled on entry.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

func main() {
	fatal, err := strconv.Atoi(os.Args[1])
	must(err)
	runtime.LockOSThread()
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	must(cmd.Start())
	pid := cmd.Process.Pid
	_, err = unix.Wait4(pid, nil, 0, nil)
	must(err)
	must(unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD))
	must(unix.PtraceSyscall(pid, 0))

	for steps := 0; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		must(err)
		signal := status.StopSignal()
		switch {
		case thread == pid && status.Signaled():
			fmt.Fprintln(os.Stderr, "killed before step", steps)
			return
		case thread == pid && status.Exited():
			fmt.Fprintln(os.Stderr, "finished in", steps, "steps")
			return
		case !status.Stopped():
			continue
		case signal == unix.SIGTRAP|0x80:
			if signal = 0; isStep(thread) {
				if steps++; steps == fatal {
					must(unix.Kill(pid, unix.SIGKILL))
				}
			}
		case signal == unix.SIGTRAP || signal == unix.SIGSTOP:
			signal = 0
		}
		// The thread may be gone by now.
		_ = unix.PtraceSyscall(thread, int(signal))
	}
}

func isStep(thread int) bool {
	var call syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch call.number {
	case unix.SYS_RENAMEAT, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_LINKAT, unix.SYS_SYMLINKAT,
		unix.SYS_FSYNC, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
		unix.SYS_COPY_FILE_RANGE, unix.SYS_SENDMSG, unix.SYS_WAITID:
		return true
	case unix.SYS_CLONE:
		return call.args[0]&unix.CLONE_VFORK != 0
	case unix.SYS_OPENAT:
		return call.args[2]&unix.O_CREAT != 0
	case unix.SYS_WRITE:
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return strings.HasPrefix(target, "/") || strings.HasPrefix(target, "socket:")
	}
	return false
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
