// A child shares its parent's open files and shared memory. These cut it loose from both.
#include "field.h"

#define MOST_SHARED_BYTES (256 << 20)

/** A descriptor that each copy needs anew. */
static struct held {
  int fd, flags;
  off_t offset;
  bool is_output;
} *held;
static size_t held_count;

static bool is_same(const struct stat *one, const struct stat *other) {
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static bool move(int from, int to) {
  return from >= 0 && dup2(from, to) == to && close(from) == 0;
}

/** With a position and locks of its own. */
static int reopen(int fd) {
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  return open(path, O_RDONLY);
}

int detach_descriptors(void) {
  int pair[2];
  struct stat out = {0}, err = {0}, its;
  fstat(1, &out);
  fstat(2, &err);
  DIR *all = opendir("/proc/self/fd");
  if (!all || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) != 0) return -1;
  for (struct dirent *entry; errno = 0, (entry = readdir(all));) {
    int fd = atoi(entry->d_name);
    if (entry->d_name[0] == '.' || fd == dirfd(all) || fd == pair[0] || fd == pair[1]) continue;
    if (fstat(fd, &its) != 0) return -1;
    // libuv writes to a terminal through a descriptor of its own.
    bool is_output = fd > 0 && (is_same(&its, &out) || is_same(&its, &err));
    bool is_file = !is_output && (S_ISREG(its.st_mode) || S_ISDIR(its.st_mode));
    struct held one = {fd, fcntl(fd, F_GETFL), is_file ? lseek(fd, 0, SEEK_CUR) : 0, is_output};
    is_file = is_file && move(reopen(fd), fd);
    // All else becomes a socket that takes anything and says nothing. /dev/null cannot be polled.
    if (!is_file && dup2(pair[0], fd) != fd) return -1;
    if (!is_file && !is_output) continue;
    if (held_count % 64 == 0 && !(held = realloc(held, (held_count + 64) * sizeof *held))) return -1;
    held[held_count++] = one;
  }
  return errno == 0 && closedir(all) == 0 ? pair[1] : -1;
}

static int own_file(const struct held *one) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", one->fd);
  if ((one->flags & O_ACCMODE) == O_RDONLY || readlink(link, path, sizeof path - 1) < 0) return reopen(one->fd);
  // A file that has lost its name can still be reached through its link.
  const char *name = access(path, F_OK) == 0 ? path : link;
  int fd = shadow_open(AT_FDCWD, name, one->flags & (O_ACCMODE | O_APPEND));
  return fd >= 0 ? fd : reopen(one->fd);
}

bool attach_descriptors(int channel) {
  for (const struct held *one = held; one < held + held_count; one++) {
    if (!move(one->is_output ? dup(channel) : own_file(one), one->fd)) return false;
    if (!one->is_output) lseek(one->fd, one->offset, SEEK_SET);
  }
  return true;
}

bool detach_memory(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps) return false;
  size_t total = 0;
  for (char line[PATH_MAX + 128], rights[5]; fgets(line, sizeof line, maps);) {
    unsigned long from, to;
    if (sscanf(line, "%lx-%lx %4s", &from, &to, rights) != 3 || rights[1] != 'w' || rights[3] != 's') continue;
    size_t bytes = to - from;
    errno = EFBIG;
    if ((total += bytes) > MOST_SHARED_BYTES) return false;
    void *own = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own == MAP_FAILED) return false;
    memcpy(own, (void *)from, bytes);
    if (mremap(own, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)from) == MAP_FAILED) return false;
  }
  return !ferror(maps) && fclose(maps) == 0;
}
