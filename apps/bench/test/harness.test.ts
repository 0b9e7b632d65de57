import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { echoing, pairs } from '../src/groups/workloads.js';
import { Contest } from '../src/harness/contest.js';
import { groupAsMarkdown } from '../src/harness/markdown.js';
import { nameOf } from '../src/harness/row.js';
import { summarize } from '../src/harness/summary.js';
import { PER_SECOND, timeSubmissions } from '../src/measure/throughput.js';

const trial = { durationMs: 5, hashBytes: {} };

describe('checking results', () => {
  test('a right pool is timed', async () => {
    const { perSecond } = await timeSubmissions(trial, async ({ a, b }) => a + b, pairs(), 4);
    expect(perSecond).toBeGreaterThan(0);
  });

  test('one wrong result among right ones is caught', async () => {
    const submit = async ({ a, b }) => (a === 500 ? 0 : a + b);
    const untilItFails = { ...trial, durationMs: 50_000 };
    await expect(timeSubmissions(untilItFails, submit, pairs(), 4)).rejects.toThrow('expected 1001, got 0');
  });

  test("another task's result is caught", async () => {
    const cases = echoing(4, (id) => ({ id })).cases(trial);
    await expect(timeSubmissions(trial, async () => ({ id: 0 }), cases, 4)).rejects.toThrow('wrong result');
  });

  test('damage deep inside a result is caught', async () => {
    const cases = echoing(4, (id) => ({ id, nested: { zero: -0 } })).cases(trial);
    const throughJson = async (input) => JSON.parse(JSON.stringify(input));
    await expect(timeSubmissions(trial, throughJson, cases, 4)).rejects.toThrow('wrong result');
  });
});

describe('a contest', () => {
  async function report(scripts, metric = PER_SECOND, everyPeer = true) {
    const contenders = Object.keys(scripts).map((name) => {
      const [, library, settings] = /^([\w ]+?)(?: \((.*)\))?$/.exec(name);
      return { library, settings };
    });
    const row = { id: 'row', title: 'a row', metrics: [metric], contenders };
    const turns = [];
    const run = async ({ contender }) => {
      turns.push(contender);
      const next = scripts[contender].shift();
      return typeof next === 'string' ? { error: next } : { figures: { perSecond: next } };
    };
    const summary = summarize(row, await new Contest({ trial, run }).run(row, 3, everyPeer));
    return { summary, turns, markdown: groupAsMarkdown({ title: 'Group', everyPeer: true }, [summary]) };
  }

  test("compares medians of interleaved rounds with the peer's best settings", async () => {
    const { summary, turns } = await report({
      threadwright: [900, 100, 600],
      peer: [10, 10, 10],
      'peer (slow)': [20],
      'peer (fast)': [30, 50, 300, 200],
    });
    expect(summary.comparisons[0]).toMatchObject({ bestPeer: { name: 'peer (fast)', value: 200 }, ratio: 3 });
    expect(turns.slice(2)).toEqual(Array(3).fill(['threadwright', 'peer', 'peer (fast)']).flat());
  });

  test("the first round decides between the heat's two best", async () => {
    const scripts = { threadwright: [8, 8, 8], slow: [1], lucky: [9, 2], steady: [3, 4, 4, 4] };
    const { summary } = await report(scripts, PER_SECOND, false);
    expect(summary.comparisons[0]).toMatchObject({ bestPeer: { name: 'steady' }, ratio: 2 });
    expect(Object.values(scripts).flat()).toEqual([]);
  });

  test('shows no pool beside the best peer, and never as a peer', async () => {
    const { summary, markdown } = await report({ threadwright: [4, 4, 4], peer: [2, 2, 2], 'no pool': [8, 8, 8] });
    expect(summary.comparisons[0]).toMatchObject({ bestPeer: { name: 'peer' }, ratio: 2, noPool: 8 });
    expect(markdown).toContain('0.5x **behind**');
  });

  test('shows a loss, also where less is better', async () => {
    const { markdown } = await report({ threadwright: [4, 4, 4], peer: [1, 1, 1] }, { ...PER_SECOND, better: 'lower' });
    expect(markdown).toContain('0.25x **behind**');
  });

  test('names a contender that failed, and counts none of its rounds', async () => {
    const { summary, markdown } = await report({
      threadwright: [4, 4, 4],
      liar: [99, 'wrong result'],
      peer: [2, 2, 2],
    });
    expect(markdown).toContain('**liar failed**: wrong result');
    expect(summary.comparisons[0].ratio).toBe(2);
  });
});

describe('the command', () => {
  const main = fileURLToPath(new URL('../dist/main.js', import.meta.url));
  const bench = (...args) => promisify(execFile)(process.execPath, [main, '-d', '10', '-n', '1', ...args]);

  test('runs the row and contender that were asked for', async () => {
    const { groups } = JSON.parse((await bench('-r', 'tiny', '-c', 'workerpool', '--json')).stdout);
    const results = groups.flatMap(({ rows }) => rows).flatMap((row) => row.results);
    expect(results.map(nameOf)).toEqual(['workerpool']);
    expect(results[0].median.perSecond).toBeGreaterThan(0);
  });

  test("times each library's cold program, and only the usual best peer when quick", async () => {
    const librariesTimed = async (...args) => {
      const { groups } = JSON.parse((await bench('-r', 'cold-500-chunk', '--json', ...args)).stdout);
      return groups[0].rows[0].results.filter(({ median }) => median?.wallMs > 0).map(nameOf);
    };
    expect(await librariesTimed()).toEqual(['threadwright', 'piscina', 'tinypool', 'poolifier', 'workerpool']);
    expect(await librariesTimed('--quick')).toEqual(['threadwright', 'tinypool']);
  });

  test.each(['tiny', 'cold-first'])('reports a process of %s that cannot start', async (row) => {
    await expect(bench('-r', row, '-c', 'threadwright', '--node-flag=--no-such-flag')).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringContaining('**threadwright failed**: ended with exit code 9'),
    });
  });

  test('refuses a row that does not exist', async () => {
    await expect(bench('-r', 'tniy')).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('"tniy"') });
  });
});
