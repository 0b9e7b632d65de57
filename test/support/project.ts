import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { membersOf, root } from '../../scripts/workspace.mjs';

/** Without what npm and the test runner put there, so that a program sees what it would in a user's shell. */
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|VITEST|NODE_(OPTIONS|PATH|ENV)$|FORCE_COLOR)/.test(name),
  ),
);

export const shellEnv = {
  ...inherited,
  DO_NOT_TRACK: '1',
  NEXT_TELEMETRY_DISABLED: '1',
  TURBO_TELEMETRY_DISABLED: '1',
  DENO_NO_UPDATE_CHECK: '1',
  BUN_ENABLE_CRASH_REPORTING: '0',
  npm_config_update_notifier: 'false',
};

function packagesIn(modules) {
  const names = existsSync(modules) ? readdirSync(modules).filter((name) => !name.startsWith('.')) : [];
  return names.flatMap((name) =>
    name.startsWith('@') ? readdirSync(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
  );
}

/** A user's project outside the checkout. It and its programs end with the test. */
export function emptyProject(files = {}, parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, 'threadwright-')));
  const path = (...names) => join(folder, ...names);
  const running = new Set();
  onTestFinished(async () => {
    for (const { child, ended } of running) {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
      await Promise.race([ended, once(child, 'exit')]);
    }
    rmSync(folder, { recursive: true, force: true });
  });

  function write(more) {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), text);
    }
  }

  function link(name, target) {
    mkdirSync(dirname(path(name)), { recursive: true });
    symlinkSync(target, path(name));
  }

  /** Starts Node, or `command`, in a process group of its own, as a shell would. */
  function start(args, { command = process.execPath, env = {}, cwd = folder, input = '' } = {}) {
    const child = spawn(command, args, { cwd, env: { ...shellEnv, ...env }, detached: true });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'])
      child[stream].setEncoding('utf8').on('data', (text) => {
        output[stream] += text;
      });
    child.stdin.on('error', () => {}).end(input);
    // 'close' comes once the program, and every process that inherited its output, has ended.
    const ended = once(child, 'close').then(([code, signal]) => {
      running.delete(program);
      return { code, signal, ...output };
    });
    const endedEarly = () => ended.then((end) => expect.unreachable(`It ended first: ${JSON.stringify(end)}`));

    async function printed(pattern) {
      while (!pattern.test(output.stdout)) await Promise.race([once(child.stdout, 'data'), endedEarly()]);
      return pattern.exec(output.stdout);
    }

    const program = { child, ended, printed, output };
    running.add(program);
    return program;
  }

  /** Runs a program that must succeed, and gives its output. */
  async function run(args, options = {}) {
    const { code, stdout, stderr } = await start(args, options).ended;
    expect(code, `${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
    return { stdout, stderr };
  }

  write({ 'package.json': '{ "type": "module" }', ...files });
  return { folder, path, write, link, start, run };
}

/** A project that has the workspace's built packages, and whatever they depend on, installed as links. */
export function project(files = {}) {
  const made = emptyProject(files);
  const members = membersOf('packages');
  const targets = new Map();
  for (const { folder } of [...membersOf('apps'), ...members, { folder: root }]) {
    const modules = join(folder, 'node_modules');
    for (const name of packagesIn(modules)) targets.set(name, join(modules, name));
  }
  for (const { manifest, folder } of members) targets.set(manifest.name, folder);
  for (const [name, target] of targets) made.link(join('node_modules', name), target);
  return made;
}
