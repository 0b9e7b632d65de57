/** How long a graceful shutdown gives accepted work to finish. */
export const DEFAULT_TIMEOUT_MS = 30_000;
/** How long it then gives interrupted work to stop. */
export const DEFAULT_FORCE_TIMEOUT_MS = 5000;
