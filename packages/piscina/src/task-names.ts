// A task's name in the executor says which export of which file to call: `render` in the pool's own file, and
// `/app/other.js#render` in any other. So monitoring shows real names, and neither is copied with each task.

export function taskNameOf(exportName: string, filename: string | undefined): string {
  // A task called `then` would make the task module pass for a promise.
  if (filename === undefined && exportName !== 'then' && !exportName.includes('#')) return exportName;
  return `${filename ?? ''}#${encodeURIComponent(exportName)}`;
}

export function parseTaskName(taskName: string): { exportName: string; filename: string | undefined } {
  const mark = taskName.lastIndexOf('#');
  if (mark === -1) return { exportName: taskName, filename: undefined };
  return { exportName: decodeURIComponent(taskName.slice(mark + 1)), filename: taskName.slice(0, mark) || undefined };
}
