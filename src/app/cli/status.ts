export const STATUS = { pass: 0, fail: 1, usage: 2, error: 3 } as const;
