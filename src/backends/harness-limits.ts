/** How long the harness may take over one step of its own, such as a marker's trip. */
export const HARNESS_LIMIT_MS = 30_000;
/** How long a backend may take to say that it is there. */
export const PING_LIMIT_MS = 15_000;
/** How long after a node stops answering its exit may still be on its way. */
export const EXIT_NEWS_MS = 3000;
/** So many nodes are made, started, stopped, changed or asked at a time. */
export const MOST_AT_ONCE = 32;
