import { application } from '../../tsup.base.js';

// Unbundled, so that `new URL('./file.js', import.meta.url)` finds task modules and a profile names the source's files.
export default { ...application, entry: ['src/**/*.ts'], bundle: false };
