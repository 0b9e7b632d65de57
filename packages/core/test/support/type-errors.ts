import { fileURLToPath } from 'node:url';
import ts from 'typescript';

/** What the compiler says of a file under a user's strict settings. Empty if it compiles. */
export function typeErrors(file) {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, types: ['node'], skipLibCheck: true };
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([fileURLToPath(file)], options));
  return ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options));
}
