// The files as a copy sees them: the real ones, under its own changes, which are kept in its memory. Were its
// writes just refused, every program that keeps a journal would fail in ways that are not its own.
// What this cannot act out fails with EROFS, which is never taken for a finding.
#include "field.h"
#include <sys/sendfile.h>
#include <sys/sysmacros.h>

#define MOST_COPIED_BYTES (16 << 20)
static const char PLAIN_DEVICES[] = {3, 5, 8, 9};
enum { GONE = -1, FOLDER = -2, REAL = -3 };

/** The later counts. Each has the descriptor of a file in memory, GONE, or a new FOLDER. */
static struct change {
  char path[PATH_MAX];
  int fd;
} changes[1024];
static size_t count;

static long real(long number, long a, const void *path, long c, long d, long e) {
  long result = syscall(number, a, path, c, d, e, (long)PASS);
  return result < 0 ? -errno : result;
}

/** Absolute, and without `.` and `..`. Links are not followed. */
static bool resolve(int folder, const char *name, char *path) {
  char link[32];
  snprintf(link, sizeof link, folder == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", folder);
  long end = name[0] == '/' ? 0 : readlink(link, path, PATH_MAX - 1);
  if (end < 0 || end + strlen(name) + 2 > PATH_MAX) return false;
  if (end == 1) end = 0;
  for (size_t size; *name; name += size + (name[size] == '/')) {
    size = strcspn(name, "/");
    if (size == 2 && name[0] == '.' && name[1] == '.')
      while (end > 0 && path[--end] != '/') {}
    else if (size > 1 || (size == 1 && name[0] != '.')) end += sprintf(path + end, "/%.*s", (int)size, name);
  }
  strcpy(path + end, end ? "" : "/");
  return true;
}

static bool is_below(const char *path, const char *folder) {
  return strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

static int find(const char *path) {
  for (size_t at = count; at-- > 0;) {
    if (strcmp(path, changes[at].path) == 0) return changes[at].fd;
    if (is_below(path, changes[at].path)) return GONE;
  }
  return REAL;
}

static long change(const char *path, int fd) {
  if (count == COUNT(changes)) return -EROFS;
  strcpy(changes[count].path, path);
  changes[count++].fd = fd;
  return 0;
}

/** Puts a call that only looks to whatever stands for the path. `name` is how the program wrote it. */
static long look(long number, int folder, const char *name, const char *path, long c, long d, long e) {
  char link[32];
  int fd = find(path);
  if (fd == GONE) return -ENOENT;
  if (fd == REAL) return real(number, folder, name, c, d, e);
  snprintf(link, sizeof link, fd == FOLDER ? "/" : "/proc/self/fd/%d", fd);
  if (number == SYS_statx) c &= ~AT_SYMLINK_NOFOLLOW;
  if (number == SYS_openat) c &= ~O_NOFOLLOW;
  return real(number, AT_FDCWD, link, c, number == SYS_newfstatat ? 0 : d, e);
}

static long stat_of(const char *path, struct stat *its, int flags) {
  return look(SYS_newfstatat, AT_FDCWD, path, path, (long)its, flags, 0);
}

static bool has_folder(const char *path) {
  char above[PATH_MAX];
  struct stat its;
  *strrchr(strcpy(above, path), '/') = 0;
  return !*above || (stat_of(above, &its, 0) == 0 && S_ISDIR(its.st_mode));
}

static bool has_changes(const char *folder) {
  for (size_t at = 0; at < count; at++)
    if (is_below(changes[at].path, folder)) return true;
  return find(folder) == FOLDER;
}

/** The file in memory that stands for a path from now on, with so many of the real one's bytes. */
static long own(const char *path, off_t bytes) {
  if (find(path) >= 0) return find(path);
  if (bytes > MOST_COPIED_BYTES || count == COUNT(changes)) return -EROFS;
  long fd = syscall(SYS_memfd_create, "shadow", 0), from = bytes ? real(SYS_openat, AT_FDCWD, path, O_RDONLY, 0, 0) : -1;
  while (from >= 0 && sendfile(fd, from, NULL, MOST_COPIED_BYTES) > 0) {}
  if (from >= 0) close(from);
  return fd >= 0 && change(path, fd) == 0 ? fd : -EROFS;
}

long shadow_open(int folder, const char *name, int flags) {
  char path[PATH_MAX];
  struct stat its = {0};
  if (!resolve(folder, name, path)) return -ENAMETOOLONG;
  bool writes = flags & (O_ACCMODE | O_CREAT | O_TRUNC);
  if (writes && (strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0)) return dup(1);
  long error = stat_of(path, &its, 0);
  if (error && (error != -ENOENT || !(flags & O_CREAT) || !has_folder(path))) return error;
  if (!error && flags & O_CREAT && flags & O_EXCL) return -EEXIST;
  // To read a pipe or a terminal is to take from others. The null, zero and random devices have enough for all.
  bool is_plain = S_ISCHR(its.st_mode) && major(its.st_rdev) == 1 && memchr(PLAIN_DEVICES, minor(its.st_rdev), 4);
  if (!error && !S_ISREG(its.st_mode) && !S_ISDIR(its.st_mode) && !is_plain) return -EROFS;
  if (S_ISDIR(its.st_mode) && writes) return -EISDIR;
  if (flags & O_DIRECTORY && has_changes(path)) return -EROFS;
  if (!writes) return look(SYS_openat, folder, name, path, flags, 0, 0);
  long fd = is_plain ? -1 : own(path, flags & O_TRUNC ? 0 : its.st_size);
  // What is added to a long log is dropped.
  if (fd < 0) return is_plain || (flags & O_ACCMODE) == O_WRONLY ? syscall(SYS_memfd_create, "waste", 0) : fd;
  if (flags & O_TRUNC && ftruncate(fd, 0) != 0) return -errno;
  lseek(fd, 0, SEEK_SET);
  fcntl(fd, F_SETFL, flags & O_APPEND);
  return dup(fd);
}

static long rename_file(const char *path, int folder, const char *name) {
  char target[PATH_MAX];
  struct stat its;
  long error = resolve(folder, name, target) ? stat_of(path, &its, AT_SYMLINK_NOFOLLOW) : -ENAMETOOLONG;
  if (error || !has_folder(target)) return error ? error : -ENOENT;
  long fd = S_ISREG(its.st_mode) ? own(path, its.st_size) : -EROFS;
  return fd < 0 ? fd : change(path, GONE) ? -EROFS : change(target, fd);
}

static long on_path(long number, int folder, const char *name, long c, long d, long e) {
  char path[PATH_MAX];
  struct stat its;
  bool looks = number == SYS_newfstatat || number == SYS_statx || number == SYS_faccessat;
  if (!name || !*name) return looks ? real(number, folder, name, c, d, e) : -ENOENT;
  if (number == SYS_openat) return shadow_open(folder, name, c);
  if (!resolve(folder, name, path)) return -ENAMETOOLONG;
  if (looks) return look(number, folder, name, path, c, d, e);
  if (number == SYS_renameat || number == SYS_renameat2) return rename_file(path, c, (char *)d);
  long error = stat_of(path, &its, AT_SYMLINK_NOFOLLOW);
  if (number == SYS_mkdirat) return !error ? -EEXIST : has_folder(path) ? change(path, FOLDER) : -ENOENT;
  if (error) return error;
  if (S_ISDIR(its.st_mode) != !!(c & AT_REMOVEDIR)) return S_ISDIR(its.st_mode) ? -EISDIR : -ENOTDIR;
  return change(path, GONE);
}

static long on_call(long number, const long *a) {
  const char *first = (char *)a[0];
  switch (number) {
#ifdef SYS_open
  case SYS_open: return on_path(SYS_openat, AT_FDCWD, first, a[1], 0, 0);
  case SYS_stat: return on_path(SYS_newfstatat, AT_FDCWD, first, a[1], 0, 0);
  case SYS_lstat: return on_path(SYS_newfstatat, AT_FDCWD, first, a[1], AT_SYMLINK_NOFOLLOW, 0);
  case SYS_access: return on_path(SYS_faccessat, AT_FDCWD, first, a[1], 0, 0);
  case SYS_unlink: return on_path(SYS_unlinkat, AT_FDCWD, first, 0, 0, 0);
  case SYS_rmdir: return on_path(SYS_unlinkat, AT_FDCWD, first, AT_REMOVEDIR, 0, 0);
  case SYS_mkdir: return on_path(SYS_mkdirat, AT_FDCWD, first, 0, 0, 0);
  case SYS_rename: return on_path(SYS_renameat, AT_FDCWD, first, AT_FDCWD, a[1], 0);
#endif
  // Datagrams count as sent.
  case SYS_sendto: return a[2];
  case SYS_sendmmsg: return a[2];
  case SYS_sendmsg: {
    const struct msghdr *message = (struct msghdr *)a[1];
    long bytes = 0;
    for (size_t at = 0; at < (size_t)message->msg_iovlen; at++) bytes += message->msg_iov[at].iov_len;
    return bytes;
  }
  default: (void)first; return on_path(number, a[0], (char *)a[1], a[2], a[3], a[4]);
  }
}

long shadow_call(long number, const long *args) {
  // libuv's threads come here too.
  static char is_taken;
  while (__atomic_test_and_set(&is_taken, __ATOMIC_ACQUIRE)) syscall(SYS_sched_yield);
  long result = on_call(number, args);
  __atomic_clear(&is_taken, __ATOMIC_RELEASE);
  return result;
}
