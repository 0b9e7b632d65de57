// Which runtime this is. The files in this folder hold every difference, and docs/loading.md says what users see of them.

export const IS_BUN = process.versions.bun !== undefined;
export const IS_DENO = process.versions.deno !== undefined;
export const IS_NODE = !IS_BUN && !IS_DENO;
