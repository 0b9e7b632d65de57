import { application } from '../../tsup.base.js';

export default { ...application, entry: ['src/main.ts', 'src/tasks.ts'] };
