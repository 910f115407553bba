// The wall around a copy: limits, and a filter that refuses every system call that is not listed here.
#include "field.h"
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define ARCH AUDIT_ARCH_X86_64
#define OLDER(...) __VA_ARGS__
#define ARGS(m) {m.gregs[REG_RDI], m.gregs[REG_RSI], m.gregs[REG_RDX], m.gregs[REG_R10], m.gregs[REG_R8]}
#define RESULT(m) m.gregs[REG_RAX]
#elif defined(__aarch64__)
#define ARCH AUDIT_ARCH_AARCH64
#define OLDER(...)
#define ARGS(m) {m.regs[0], m.regs[1], m.regs[2], m.regs[3], m.regs[4]}
#define RESULT(m) m.regs[0]
#else
#error "only x86-64 and arm64 are supported"
#endif

/** These reach only the process itself, and descriptors that lead nowhere or can only be read. */
static const int HARMLESS[] = {
    SYS_futex, SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev,
    SYS_mmap, SYS_munmap, SYS_mprotect, SYS_mremap, SYS_brk, SYS_pkey_mprotect, SYS_close, SYS_dup, SYS_dup3,
    SYS_lseek, SYS_fstat, SYS_fstatfs, SYS_statfs, SYS_getdents64, SYS_readlinkat, SYS_getcwd, SYS_chdir,
    SYS_umask, SYS_ftruncate, SYS_sendfile, SYS_memfd_create, SYS_pipe2, SYS_eventfd2, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait, SYS_ppoll, SYS_pselect6, SYS_accept4, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg,
    SYS_getsockname, SYS_getpeername, SYS_getsockopt, SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep,
    SYS_nanosleep, SYS_gettimeofday, SYS_times, SYS_getrusage, SYS_getrandom, SYS_getpid, SYS_getppid, SYS_gettid,
    SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getgroups, SYS_getpriority, SYS_capget, SYS_uname,
    SYS_sysinfo, SYS_getcpu, SYS_sched_yield, SYS_sched_getaffinity, SYS_sched_getparam, SYS_sched_getscheduler,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_set_robust_list, SYS_rseq,
    SYS_restart_syscall, SYS_exit, SYS_exit_group,
    OLDER(SYS_dup2, SYS_readlink, SYS_epoll_wait, SYS_poll, SYS_time)};
/** These succeed and do nothing. */
static const int PRETENDED[] = {
    SYS_kill, SYS_fsync, SYS_fdatasync, SYS_flock, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat,
    SYS_utimensat, SYS_shutdown, SYS_setsockopt, SYS_prctl, OLDER(SYS_chmod, SYS_chown, SYS_lchown)};
/** shadow.c answers these. */
static const int SHADOWED[] = {
    SYS_unlinkat, SYS_renameat, SYS_renameat2, SYS_mkdirat, SYS_sendto, SYS_sendmsg, SYS_sendmmsg,
    OLDER(SYS_open, SYS_stat, SYS_lstat, SYS_access, SYS_unlink, SYS_rmdir, SYS_rename, SYS_mkdir)};
/** These too, and it may pass them on. */
static const int LOOKING[] = {SYS_newfstatat, SYS_statx, SYS_faccessat};

#define ALLOW SECCOMP_RET_ALLOW
#define TRAP SECCOMP_RET_TRAP
#define ANSWER(error) (SECCOMP_RET_ERRNO | (error))
#define ARG(at) offsetof(struct seccomp_data, args[at])

static struct sock_filter program[1024];
static unsigned short length;

static void emit(int code, uint32_t value, int if_so, int if_not) {
  program[length++] = (struct sock_filter){code, if_so, if_not, value};
}

static void rule(const int *calls, size_t count, uint32_t action) {
  emit(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
  for (size_t at = 0; at < count; at++) {
    emit(BPF_JMP | BPF_JEQ, calls[at], 0, 1);
    emit(BPF_RET, action, 0, 0);
  }
}

/** For one call, if a word of its arguments passes a test. Otherwise the later rules apply. */
static void rule_if(int call, size_t word, int test, uint32_t value, uint32_t action) {
  emit(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
  emit(BPF_JMP | BPF_JEQ, call, 0, 3);
  emit(BPF_LD | BPF_W | BPF_ABS, word, 0, 0);
  emit(BPF_JMP | test, value, 0, 1);
  emit(BPF_RET, action, 0, 0);
}

static void write_filter(void) {
  emit(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch), 0, 0);
  emit(BPF_JMP | BPF_JEQ, ARCH, 1, 0);
  emit(BPF_RET, ANSWER(ENOSYS), 0, 0);
  rule(HARMLESS, COUNT(HARMLESS), ALLOW);
  rule(PRETENDED, COUNT(PRETENDED), ANSWER(0));
  rule(SHADOWED, COUNT(SHADOWED), TRAP);
  for (size_t at = 0; at < COUNT(LOOKING); at++) rule_if(LOOKING[at], ARG(5), BPF_JEQ, PASS, ALLOW);
  rule(LOOKING, COUNT(LOOKING), TRAP);
  // Whoever asks, the kernel opens nothing for writing.
  rule_if(SYS_openat, ARG(2), BPF_JSET, O_ACCMODE | O_CREAT | O_TRUNC, TRAP);
  rule_if(SYS_openat, ARG(5), BPF_JEQ, PASS, ALLOW);
  rule((int[]){SYS_openat}, 1, TRAP);
  rule((int[]){SYS_socket, SYS_connect, SYS_bind, SYS_listen}, 4, ANSWER(ENETDOWN));
  rule_if(SYS_clone, ARG(0), BPF_JSET, CLONE_THREAD, ALLOW);
  rule_if(SYS_tgkill, ARG(0), BPF_JEQ, getpid(), ALLOW);
  rule_if(SYS_madvise, ARG(2), BPF_JGE, MADV_HWPOISON, ANSWER(EINVAL));
  // Limits can be read, which is when both halves of the pointer to new ones are zero.
  rule_if(SYS_prlimit64, ARG(2), BPF_JGT, 0, ANSWER(ENOSYS));
  rule_if(SYS_prlimit64, ARG(2) + 4, BPF_JGT, 0, ANSWER(ENOSYS));
  rule((int[]){SYS_madvise, SYS_prlimit64}, 2, ALLOW);
  // A lock on a real file would hold up the live process.
  rule_if(SYS_fcntl, ARG(1), BPF_JEQ, F_DUPFD_CLOEXEC, ALLOW);
  rule_if(SYS_fcntl, ARG(1), BPF_JGT, F_GETLK, ANSWER(0));
  rule((int[]){SYS_fcntl}, 1, ALLOW);
  // The channel must go on blocking, or output would lag behind the end of its path.
  rule_if(SYS_ioctl, ARG(1), BPF_JEQ, FIONBIO, ANSWER(0));
  rule((int[]){SYS_ioctl}, 1, ANSWER(ENOTTY));
  emit(BPF_RET, ANSWER(ENOSYS), 0, 0);
}

static void on_trap(int signal, siginfo_t *info, void *given) {
  (void)signal;
  ucontext_t *context = given;
  int before = errno;
  long args[] = ARGS(context->uc_mcontext);
  RESULT(context->uc_mcontext) = shadow_call(info->si_syscall, args);
  errno = before;
}

static bool limit(int resource, rlim_t most) {
  struct rlimit now;
  if (getrlimit(resource, &now) != 0) return false;
  now.rlim_cur = now.rlim_max = most < now.rlim_cur ? most : now.rlim_cur;
  return setrlimit(resource, &now) == 0;
}

bool confine(uint64_t memory_bytes, uint64_t cpu_seconds) {
  unsigned long data_pages;
  FILE *sizes = fopen("/proc/self/statm", "r");
  if (!sizes || fscanf(sizes, "%*u %*u %*u %*u %*u %lu", &data_pages) != 1 || fclose(sizes) != 0) return false;
  // Only a limit of exactly 1 also stops a core that would be piped to a program.
  struct rlimit core = {1, 1};
  struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  sigset_t none;
  sigemptyset(&none);
  write_filter();
  struct sock_fprog filter = {length, program};
  return (setrlimit(RLIMIT_CORE, &core) == 0 || limit(RLIMIT_CORE, 0)) &&
         limit(RLIMIT_DATA, data_pages * sysconf(_SC_PAGESIZE) + memory_bytes) &&
         limit(RLIMIT_FSIZE, memory_bytes) && limit(RLIMIT_CPU, cpu_seconds) &&
         sigaction(SIGSYS, &trap, NULL) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}
