import { createRollupPlugin } from 'unplugin';
import { MAY_CALL, PLUGIN_NAME, rewrite, SCRIPT } from './rewrite.js';
import { Entries } from './rollup-entries.js';

/** Makes each module that `taskModule()` names an entry of the Rollup build. */
const threadwright = createRollupPlugin<undefined, false>(() => {
  const entries = new Entries();
  return {
    name: PLUGIN_NAME,
    rollup: { resolveFileUrl: entries.resolveFileUrl },
    transform: {
      filter: { id: SCRIPT, code: MAY_CALL },
      handler(code, id) {
        return rewrite(code, id, (file) => entries.add(this, file));
      },
    },
  };
}) as () => { name: string };

export default threadwright;
