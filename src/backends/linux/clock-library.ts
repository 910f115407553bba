/** A script that prints the path of libfaketime, and fails where there is none. */
export const FIND_CLOCK_LIBRARY = `for name in libfaketimeMT.so.1 libfaketime.so.1; do
  ls -d /usr/lib/*-linux-*/faketime/$name /usr/lib/faketime/$name /usr/lib64/faketime/$name /usr/local/lib/faketime/$name
done 2>/dev/null | grep -m 1 .`;
