import { application } from '../../tsup.base.js';

// Unbundled, so that `new URL('./file.js', import.meta.url)` finds a task module.
export default { ...application, entry: ['src/**/*.ts'], bundle: false };
