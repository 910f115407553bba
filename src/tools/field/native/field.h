// What the parts of the addon share. Node-API and libuv have stable binary interfaces, so the few functions
// that are needed are declared here, and building takes no headers of Node's.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
/** As a sixth argument: the handler in shadow.c makes this call itself, and it only reads. */
#define PASS 0x6d6f6e6b

typedef void *napi_env, *napi_value, *napi_callback_info;
typedef napi_value (*napi_callback)(napi_env, napi_callback_info);
int napi_create_external_arraybuffer(napi_env, void *, size_t, void *, void *, napi_value *);
int napi_create_function(napi_env, const char *, size_t, napi_callback, void *, napi_value *);
int napi_create_int32(napi_env, int32_t, napi_value *);
int napi_get_cb_info(napi_env, napi_callback_info, size_t *, napi_value *, napi_value *, void **);
int napi_get_uv_event_loop(napi_env, void **);
int napi_get_value_int32(napi_env, napi_value, int32_t *);
int napi_get_value_string_utf8(napi_env, napi_value, char *, size_t, size_t *);
int napi_set_named_property(napi_env, napi_value, const char *, napi_value);
int napi_throw_error(napi_env, const char *, const char *);
int uv_handle_get_type(const void *);
const char *uv_handle_type_name(int);
int uv_loop_alive(const void *);
int uv_loop_fork(void *);
void uv_unref(void *);
void uv_walk(void *, void (*)(void *, void *), void *);

/** Returns only in a confined copy, with its channel to the coordinator. */
int keep_snapshot(const char *folder, const char *greeting, void *loop);
/** Tells the coordinator what could not be done, and ends this process. Nothing goes on unconfined. */
_Noreturn void give_up(const char *what);

/** Returns the socket at which all arrives that copies write to their sockets, or -1. */
int detach_descriptors(void);
bool detach_memory(void);
bool attach_descriptors(int channel);

bool confine(uint64_t memory_bytes, uint64_t cpu_seconds);

/** Like `openat`, but what is written stays in this process. Returns a descriptor or a negated error. */
long shadow_open(int folder, const char *name, int flags);
/** Stands in for a system call that the filter has trapped. */
long shadow_call(long number, const long *args);
