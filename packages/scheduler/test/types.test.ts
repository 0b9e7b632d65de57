import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

test('results are inferred, and a wrong task name or input does not compile', () => {
  const fixture = fileURLToPath(new URL('./fixtures/types.ts', import.meta.url));
  const options = { strict: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: ['node'] };
  const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([fixture], options));
  expect(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options))).toBe('');
});
