// The keeper is the snapshot: a child of the live process that runs no JavaScript, and forks a copy for each path.
#include "field.h"
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/un.h>

/** As src/field/forked.ts writes it. */
struct order {
  uint32_t verb, memory_kb, cpu_seconds, nice;
};
enum { COPY, KILL, STOP, CONTINUE };

static int coordinator = -1;

_Noreturn void give_up(const char *what) {
  dprintf(coordinator, "trouble cannot %s: %s\n", what, strerror(errno));
  _exit(1);
}

/** By way of /proc, since a socket's path may have only 107 bytes. */
static int dial(const char *folder) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  int place = open(folder, O_PATH), fd = socket(AF_UNIX, SOCK_STREAM, 0);
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/copies", place);
  if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) _exit(1);
  close(place);
  return fd;
}

/** A path ends when its own work is done, so nothing that the live process waited for may hold the loop. */
static void let_go(void *handle, void *unused) {
  (void)unused;
  const char *type = uv_handle_type_name(uv_handle_get_type(handle));
  if (strcmp(type, "timer") != 0 && strcmp(type, "idle") != 0) uv_unref(handle);
}

static int become_copy(const char *folder, const struct order *order, pid_t keeper, void *loop) {
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != keeper) _exit(1);
  close(coordinator);
  coordinator = dial(folder);
  dprintf(coordinator, "copy %d\n", getpid());
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + order->nice);
  if (!attach_descriptors(coordinator)) give_up("give the copy files of its own");
  if (!confine(order->memory_kb * (uint64_t)1024, order->cpu_seconds)) give_up("confine the copy");
  if ((errno = -uv_loop_fork(loop))) give_up("give the copy an event loop of its own");
  uv_walk(loop, let_go, NULL);
  return coordinator;
}

static void leave_live_process(void) {
  // Ctrl-C is for the live process. V8 needs its handler of SIGSEGV for WebAssembly.
  setpgid(0, 0);
  for (int number = 1; number < NSIG; number++)
    if (number != SIGSEGV) signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
  prctl(PR_SET_NAME, "monkey-field");
  int score = open("/proc/self/oom_score_adj", O_WRONLY);
  dprintf(score, "1000");
  close(score);
}

static pid_t collect(pid_t copy) {
  int status;
  struct rusage used, own;
  if (!copy || wait4(copy, &status, WNOHANG, &used) != copy) return copy;
  long us = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
  getrusage(RUSAGE_SELF, &own);
  status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  dprintf(coordinator, "ended %d %ld %ld\n", status, us, used.ru_maxrss - own.ru_maxrss);
  return 0;
}

int keep_snapshot(const char *folder, const char *greeting, void *loop) {
  // The kernel may run a child first, and the live process is still paused.
  usleep(500);
  // Before all else, as a connection that the live process closes stays open for as long as it is held here.
  int sink = detach_descriptors(), why = errno;
  leave_live_process();
  coordinator = dial(folder);
  dprintf(coordinator, "snapshot %s\n", greeting);
  errno = why;
  if (sink < 0) give_up("let go of the live process's descriptors");
  if (!detach_memory()) give_up("let go of the live process's shared memory");

  sigset_t ends;
  sigemptyset(&ends);
  sigaddset(&ends, SIGCHLD);
  struct pollfd heard[] = {{coordinator, POLLIN, 0}, {sink, POLLIN, 0}, {signalfd(-1, &ends, 0), POLLIN, 0}};
  if (heard[2].fd < 0) give_up("watch the copies");
  static char waste[65536];
  pid_t copy = 0, keeper = getpid();
  for (struct order order; poll(heard, COUNT(heard), -1) >= 0 || errno == EINTR;) {
    if (heard[1].revents && read(sink, waste, sizeof waste) < 0) break;
    if (heard[2].revents && read(heard[2].fd, waste, sizeof waste) > 0) copy = collect(copy);
    if (!heard[0].revents) continue;
    if (recv(coordinator, &order, sizeof order, MSG_WAITALL) != sizeof order) break;
    if (copy) kill(copy, order.verb == STOP ? SIGSTOP : order.verb == CONTINUE ? SIGCONT : SIGKILL);
    else if (order.verb == COPY && (copy = fork()) <= 0) {
      if (copy < 0) give_up("fork a copy");
      close(sink);
      close(heard[2].fd);
      return become_copy(folder, &order, keeper, loop);
    }
  }
  if (copy && kill(copy, SIGKILL) == 0) waitpid(copy, NULL, 0);
  _exit(0);
}
