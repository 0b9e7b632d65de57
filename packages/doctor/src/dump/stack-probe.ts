const MAX_FRAMES = 64;
/** The function below, and the script that calls it. */
const OWN_FRAMES = 2;

/** Evaluates, inside a thread, to the `StackFrame`s that it interrupted. Text, so that no bundler rewrites it. */
export const STACK_PROBE = `(() => {
  const { prepareStackTrace, stackTraceLimit } = Error;
  let sites;
  try {
    Error.stackTraceLimit = ${MAX_FRAMES + OWN_FRAMES};
    Error.prepareStackTrace = (_, callSites) => callSites;
    sites = new Error().stack.slice(${OWN_FRAMES});
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
  return sites.map((site) => {
    const functionName = site.getFunctionName() || '<anonymous>';
    const [file, line, column] = [site.getScriptNameOrSourceURL(), site.getLineNumber(), site.getColumnNumber()];
    if (line === null) return { functionName };
    // A module that is a data: URL has its whole text for a name.
    if (!file || file.startsWith('data:')) return { functionName, file: '<inline>', line, column };
    const map = process.sourceMapsEnabled ? process.getBuiltinModule('node:module').findSourceMap(file) : undefined;
    const origin = map?.findOrigin(line, column);
    if (origin?.fileName === undefined) return { functionName, file, line, column };
    return { functionName, file: origin.fileName, line: origin.lineNumber, column: origin.columnNumber };
  });
})()`;
