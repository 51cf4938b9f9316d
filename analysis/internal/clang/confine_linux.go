package clang

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	mayRead   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	mayRun    = mayRead | unix.LANDLOCK_ACCESS_FS_EXECUTE
	mayWrite  = mayRead | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
	allAccess = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1 // every right that the first version of Landlock knows
)

// runConfined runs the compiler under resource limits and, unless it may read the host's files,
// under Landlock.
func (b *build) runConfined(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true} // Ctrl-C is for Heddle alone
	return onSpareThread(func() error {
		if !b.job.HostFiles {
			if err := restrictThread(b.allowedPaths()); err != nil {
				return fmt.Errorf("confining the compiler: %w", err)
			}
		}
		if err := cmd.Start(); err != nil {
			return err
		}
		// The limits count what has been used already, so setting them just after the start loses nothing.
		for resource, limit := range map[int]uint64{
			unix.RLIMIT_AS: maxAddressSpace, unix.RLIMIT_CPU: uint64(maxCPUTime.Seconds()), unix.RLIMIT_FSIZE: maxOutput, unix.RLIMIT_CORE: 0,
		} {
			// This fails only if the compiler has finished, or has a lower limit already.
			_ = unix.Prlimit(cmd.Process.Pid, resource, &unix.Rlimit{Cur: limit, Max: limit}, nil)
		}
		return cmd.Wait()
	})
}

// onSpareThread runs work on a thread that ends with it. Landlock binds a thread and its children
// for good, and must not bind the rest of this process.
func onSpareThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread cannot end. Holding it makes the next goroutine take another.
			defer runtime.UnlockOSThread()
			done <- onSpareThread(work)
			return
		}
		done <- work()
	}()
	return <-done
}

func (b *build) allowedPaths() map[string]uint64 {
	allowed := map[string]uint64{
		b.stage.dir:        mayWrite,
		"/dev/null":        unix.LANDLOCK_ACCESS_FS_READ_FILE,
		"/etc/ld.so.cache": unix.LANDLOCK_ACCESS_FS_READ_FILE,
		b.system.compiler:  unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE,
	}
	for _, dir := range []string{"/usr", "/lib", "/lib64", b.system.prefix + "/bin", b.system.prefix + "/lib", b.system.prefix + "/lib64"} {
		allowed[dir] = mayRun
	}
	return allowed
}

// restrictThread denies the calling thread all other access to files, if the kernel has Landlock.
// It makes the system calls itself, because go-landlock restricts every thread of a process.
func restrictThread(allowed map[string]uint64) error {
	handled := unix.LandlockRulesetAttr{Handled_access_fs: allAccess}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	switch errno {
	case 0:
		defer func() { _ = unix.Close(int(ruleset)) }()
	case unix.ENOSYS, unix.EOPNOTSUPP, unix.EPERM: // an old kernel, or a container's filter
		return nil
	default:
		return errno
	}
	for path, access := range allowed {
		if err := allowPath(ruleset, path, access); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allowPath(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// isPrivate reports whether only this user can have written a file.
func isPrivate(file fs.FileInfo) bool {
	status, ok := file.Sys().(*syscall.Stat_t)
	return ok && int(status.Uid) == os.Geteuid() && file.Mode()&0o022 == 0
}
