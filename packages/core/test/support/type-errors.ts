import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const OPTIONS = { strict: true, module: ts.ModuleKind.NodeNext, types: ['node'], skipLibCheck: true };

const diagnosticsOf = (file) => ts.getPreEmitDiagnostics(ts.createProgram([fileURLToPath(file)], OPTIONS));

/** What the compiler says of a file under a user's strict settings. Empty if it compiles. */
export function typeErrors(file) {
  return ts.formatDiagnostics(diagnosticsOf(file), ts.createCompilerHost(OPTIONS));
}

/** The same errors one by one, each with its line, counted from 1. */
export function typeErrorsByLine(file) {
  return diagnosticsOf(file).map(({ file, start, messageText }) => ({
    line: file.getLineAndCharacterOfPosition(start).line + 1,
    text: ts.flattenDiagnosticMessageText(messageText, '\n'),
  }));
}
