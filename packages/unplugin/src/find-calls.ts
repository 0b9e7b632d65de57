import { type ParserPlugin, parse } from '@babel/parser';
import type { CallExpression, Node } from '@babel/types';

/** The names of core: on npm, and in an install from Git. */
const CORE = /^(@threadwright\/core|threadwright(\/core)?)$/;

export interface Call {
  readonly start: number;
  readonly end: number;
  readonly line: number;
  /** The first argument. Undefined unless it is a literal. */
  readonly path: string | undefined;
}

function* walk(value: unknown): Generator<Node> {
  const pending = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    const isNode = typeof (next as Node | null)?.type === 'string';
    if (isNode) yield next as Node;
    if (isNode || Array.isArray(next)) for (const child of Object.values(next as object)) pending.push(child);
  }
}

function literal(node: Node | undefined): string | undefined {
  if (node?.type === 'StringLiteral') return node.value;
  return node?.type === 'TemplateLiteral' && node.expressions.length === 0 ? node.quasis[0]!.value.cooked : undefined;
}

const nameOf = (node: Node): string | undefined => (node.type === 'Identifier' ? node.name : literal(node));

/** Whether the expression is `require(core)` or `await import(core)`, also inside a compiler's interop helper. */
function loadsCore(node: Node | null | undefined): boolean {
  if (node?.type === 'AwaitExpression') return loadsCore(node.argument);
  return (
    node?.type === 'CallExpression' && (CORE.test(literal(node.arguments[0]) ?? '') || loadsCore(node.arguments[0]))
  );
}

function parserPlugins(file: string): ParserPlugin[] {
  const plugins: ParserPlugin[] = ['decorators', 'decoratorAutoAccessors', 'explicitResourceManagement'];
  // In a .ts file, `<Type>value` is a cast and not an element.
  if (!/\.[cm]?ts$/.test(file)) plugins.push('jsx');
  if (/\.[cm]?tsx?$/.test(file)) plugins.push('typescript');
  return plugins;
}

/** The calls of core's `taskModule` in JavaScript or TypeScript, under whatever name the file imports it. */
export function findCalls(code: string, file: string): Call[] {
  // The bundler judges the syntax, so what can be read despite an error is good enough.
  const { program } = parse(code, { sourceType: 'unambiguous', errorRecovery: true, plugins: parserPlugins(file) });
  const functions = new Set<string | undefined>();
  const namespaces = new Set<string | undefined>();
  const calls: CallExpression[] = [];
  for (const node of walk(program)) {
    if (node.type === 'CallExpression') calls.push(node);
    else if (node.type === 'ImportDeclaration' && CORE.test(node.source.value)) {
      for (const specifier of node.specifiers) {
        if (specifier.type !== 'ImportSpecifier') namespaces.add(specifier.local.name);
        else if (nameOf(specifier.imported) === 'taskModule') functions.add(specifier.local.name);
      }
    } else if (node.type === 'VariableDeclarator' && loadsCore(node.init)) {
      if (node.id.type === 'Identifier') namespaces.add(node.id.name);
      for (const property of node.id.type === 'ObjectPattern' ? node.id.properties : []) {
        if (property.type === 'ObjectProperty' && nameOf(property.key) === 'taskModule')
          functions.add(nameOf(property.value));
      }
    }
  }

  function isTaskModule(callee: Node): boolean {
    // Compilers write `(0, core.taskModule)(...)`.
    if (callee.type === 'SequenceExpression') return isTaskModule(callee.expressions.at(-1)!);
    if (callee.type === 'Identifier') return functions.has(callee.name);
    if (callee.type !== 'MemberExpression' || nameOf(callee.property) !== 'taskModule') return false;
    return namespaces.has(nameOf(callee.object)) || loadsCore(callee.object);
  }

  return calls
    .filter(({ callee }) => isTaskModule(callee))
    .map((call) => ({
      start: call.start!,
      end: call.end!,
      line: call.loc!.start.line,
      path: literal(call.arguments[0]),
    }))
    .sort((first, second) => first.start - second.start);
}
