import { readFile } from 'node:fs/promises';
import type { Debugger, Runtime } from 'node:inspector';
import { SourceMap } from 'node:module';
import type { StackFrame } from './types.js';

/** A frame as the inspector gives it. Its line and column count from 0. */
export interface Frame extends Runtime.CallFrame {
  readonly script: Pick<Debugger.ScriptParsedEventDataType, 'url' | 'sourceMapURL'> | undefined;
}

type Origin = Omit<StackFrame, 'functionName'>;
type Mapping = (line: number, column: number) => Origin | undefined;

async function loadMapping(scriptUrl: string, sourceMapUrl: string): Promise<Mapping> {
  const url = new URL(sourceMapUrl, scriptUrl);
  const inline = url.protocol === 'data:';
  const base = inline ? scriptUrl : url.href;
  const map = new SourceMap(JSON.parse(await (inline ? (await fetch(url)).text() : readFile(url, 'utf8'))));
  return (line, column) => {
    const entry = map.findEntry(line, column);
    if (!('originalSource' in entry) || entry.originalSource === undefined) return undefined;
    const file = URL.canParse(entry.originalSource, base)
      ? new URL(entry.originalSource, base).href
      : entry.originalSource;
    return { file, line: entry.originalLine + 1, column: entry.originalColumn + 1 };
  };
}

/** Makes a function that turns a frame into a place in the user's source. It reads each source map once. */
export function frameLocator(): (frame: Frame) => Promise<StackFrame> {
  const mappings = new Map<string, Promise<Mapping | undefined>>();
  return async ({ functionName, lineNumber, columnNumber, script }) => {
    const url = script?.url ?? '';
    if (script?.sourceMapURL && !mappings.has(url)) {
      // Maps are often left out of a deployment. The place in the built file is then the best there is.
      mappings.set(
        url,
        loadMapping(url, script.sourceMapURL).catch(() => undefined),
      );
    }
    // A module that is a data: URL has its whole text for a name.
    const file = url === '' || url.startsWith('data:') ? '<inline>' : url;
    const origin = (await mappings.get(url))?.(lineNumber, columnNumber);
    return {
      functionName: functionName || '<anonymous>',
      ...(origin ?? { file, line: lineNumber + 1, column: columnNumber + 1 }),
    };
  };
}
