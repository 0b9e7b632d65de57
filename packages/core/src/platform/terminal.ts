/**
 * A script that makes a worker thread's stdout and stderr describe the owner's terminal, where their output ends up.
 * Libraries read this at import, to choose colours and widths. Empty if neither stream is a terminal.
 */
export function terminalScript(): string {
  return (['stdout', 'stderr'] as const)
    .filter((stream) => process[stream].isTTY)
    .map((stream) => {
      const { fd, columns, rows } = process[stream];
      // Code that sees `isTTY` goes on to call these methods.
      return `Object.assign(process.${stream}, ${JSON.stringify({ isTTY: true, fd, columns, rows })});
        for (const method of ['getColorDepth', 'hasColors', 'getWindowSize', 'cursorTo', 'moveCursor', 'clearLine', 'clearScreenDown'])
          process.${stream}[method] = process.getBuiltinModule('node:tty').WriteStream.prototype[method];`;
    })
    .join('');
}
