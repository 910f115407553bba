// All of the addon that runs in the live process.
#include "field.h"

#define GATE_BYTES 4096
#define NOT_QUIET (-1)

/** The processes that keep snapshots. They send no signal when they end, so they are collected later. */
static pid_t keepers[16];

static napi_value number(napi_env env, int value) {
  napi_value result = NULL;
  napi_create_int32(env, value, &result);
  return result;
}

static napi_value fail(napi_env env) {
  napi_throw_error(env, NULL, strerror(errno));
  return NULL;
}

/** A copy has only this thread. Whatever another was in the middle of would stay half done there. */
static bool others_sleep(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return false;
  bool is_quiet = true;
  long own = syscall(SYS_gettid);
  for (struct dirent *task; is_quiet && (task = readdir(tasks));) {
    if (task->d_name[0] == '.' || atol(task->d_name) == own) continue;
    char path[NAME_MAX + 8], text[64] = {0};
    snprintf(path, sizeof path, "%s/stat", task->d_name);
    int fd = openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
    const char *name_end = fd >= 0 && read(fd, text, sizeof text - 3) > 0 ? strrchr(text, ')') : NULL;
    is_quiet = name_end && name_end[2] == 'S';
    if (fd >= 0) close(fd);
  }
  closedir(tasks);
  return is_quiet;
}

/** The kernel's own pages, at which `madvise` stops. They are found by halving, once, and are in rising order. */
static uintptr_t obstacles[64];
static size_t obstacle_count;

static void get_round(uintptr_t from, uintptr_t to, uintptr_t page, bool remembers) {
  if (from == to || madvise((void *)from, to - from, MADV_DOFORK) == 0 || errno != EINVAL) return;
  uintptr_t middle = from + (to - from) / page / 2 * page;
  if (middle == from) {
    if (remembers && obstacle_count < COUNT(obstacles)) obstacles[obstacle_count++] = from;
    return;
  }
  get_round(from, middle, page, remembers);
  get_round(middle, to, page, remembers);
}

/** V8 keeps its heap from children. Undoing that for whole ranges is far quicker than listing the mappings. */
static void let_inherit(void) {
  uintptr_t page = sysconf(_SC_PAGESIZE), from = 0;
  for (size_t at = 0; at < obstacle_count; from = obstacles[at++] + page) get_round(from, obstacles[at], page, false);
  get_round(from, (uintptr_t)1 << 48, page, true);
}

/** (folder, greeting, patienceMs): 0 in the live process, the channel in a copy, or NOT_QUIET. */
static napi_value snapshot(napi_env env, napi_callback_info info) {
  napi_value args[3];
  size_t count = COUNT(args);
  char folder[PATH_MAX], greeting[2048];
  int32_t patience_ms = 0;
  void *loop;
  errno = EINVAL;
  if (napi_get_cb_info(env, info, &count, args, NULL, NULL) ||
      napi_get_value_string_utf8(env, args[0], folder, sizeof folder, NULL) ||
      napi_get_value_string_utf8(env, args[1], greeting, sizeof greeting, NULL) ||
      napi_get_value_int32(env, args[2], &patience_ms) || napi_get_uv_event_loop(env, &loop))
    return fail(env);

  pid_t *slot = NULL;
  for (pid_t *keeper = keepers; keeper < keepers + COUNT(keepers); keeper++) {
    if (*keeper && waitpid(*keeper, NULL, WNOHANG | __WALL) != 0) *keeper = 0;
    if (!*keeper) slot = keeper;
  }
  errno = EAGAIN;
  if (!slot) return fail(env);
  for (; !others_sleep(); usleep(1000))
    if (patience_ms-- <= 0) return number(env, NOT_QUIET);

  let_inherit();
  // A handler that ran in the child would write to the live process's own pipe.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  // Not `fork`, whose child would end with a SIGCHLD that the program could hear.
  pid_t pid = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
  if (pid == 0) return number(env, keep_snapshot(folder, greeting, loop));
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (pid < 0) return fail(env);
  *slot = pid;
  return number(env, 0);
}

/** (path): the file as memory that is shared with the coordinator. */
static napi_value map_gate(napi_env env, napi_callback_info info) {
  napi_value arg, result;
  size_t count = 1;
  char path[PATH_MAX] = "";
  napi_get_cb_info(env, info, &count, &arg, NULL, NULL);
  napi_get_value_string_utf8(env, arg, path, sizeof path, NULL);
  int fd = open(path, O_RDWR | O_CLOEXEC);
  if (fd < 0) return fail(env);
  void *gate = mmap(NULL, GATE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (gate == MAP_FAILED || napi_create_external_arraybuffer(env, gate, GATE_BYTES, NULL, NULL, &result))
    return fail(env);
  return result;
}

static napi_value is_working(napi_env env, napi_callback_info info) {
  (void)info;
  void *loop;
  return number(env, napi_get_uv_event_loop(env, &loop) == 0 && uv_loop_alive(loop));
}

__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  const struct {
    const char *name;
    napi_callback call;
  } all[] = {{"snapshot", snapshot}, {"mapGate", map_gate}, {"isWorking", is_working}};
  for (size_t at = 0; at < COUNT(all); at++) {
    napi_value function;
    napi_create_function(env, all[at].name, strlen(all[at].name), all[at].call, NULL, &function);
    napi_set_named_property(env, exports, all[at].name, function);
  }
  return exports;
}
