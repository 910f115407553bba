# Under a clock fault, libfaketime is preloaded. It deadlocks with jemalloc, so Redis then gets libc's allocator.
[ -z "$LD_PRELOAD" ] || export LD_PRELOAD="$LD_PRELOAD:libc.so.6"
exec "$@"
