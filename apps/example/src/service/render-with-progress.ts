import type { TaskContext, UntypedCallbacks } from '@threadwright/core';
import { renderByBlock } from '../render.js';

/** Reports each further percent of the code blocks. The reports reach the server though the loop never yields. */
export function renderWithProgress(
  markdown: string,
  context: TaskContext<UntypedCallbacks, { percent: number }>,
): string {
  let reported = -1;
  return renderByBlock(markdown, (done, total) => {
    const percent = Math.floor((100 * done) / total);
    if (percent > reported) context.progress({ percent });
    reported = percent;
  });
}
