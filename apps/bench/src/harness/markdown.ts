import type { Result } from './contest.js';
import { type Group, isPeer, nameOf, ratioOf, THREADWRIGHT } from './row.js';
import type { Comparison, RowSummary } from './summary.js';

const number = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });

export function figure(value: number | undefined): string {
  return value === undefined ? '' : number.format(value);
}

export function groupAsMarkdown(group: Group, rows: RowSummary[]): string {
  const hasNoPool = rows.some(({ comparisons }) => comparisons[0]!.noPool !== undefined);
  const sections = [
    `## ${group.title}`,
    `Median of ${group.rounds}.`,
    table(
      [
        'Row',
        'Unit',
        'Threadwright',
        'Range',
        'Best peer',
        'Which',
        'Ratio',
        ...(hasNoPool ? ['No pool', 'Ratio'] : []),
      ],
      rows.flatMap((row) =>
        row.comparisons.map((comparison) => [
          ...comparisonCells(row, comparison),
          ...(hasNoPool ? noPoolCells(comparison) : []),
        ]),
      ),
    ),
    group.everyPeer ? peerTable(rows) : '',
    rows.flatMap(notes).join('\n'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}

function comparisonCells(row: RowSummary, { key, unit, threadwright, bestPeer, ratio }: Comparison): string[] {
  const own = row.results.find((result) => nameOf(result) === THREADWRIGHT);
  const values = own?.median ? own.rounds.map((figures) => figures[key]!) : [];
  return [
    `\`${row.id}\`: ${row.title}`,
    unit,
    own?.error ? '**failed**' : figure(threadwright),
    values.length > 1 ? `${figure(Math.min(...values))} to ${figure(Math.max(...values))}` : '',
    figure(bestPeer?.value),
    bestPeer?.name ?? '',
    ratioCell(ratio),
  ];
}

function noPoolCells(comparison: Comparison): string[] {
  const { threadwright, noPool } = comparison;
  return [figure(noPool), ratioCell(threadwright && noPool && ratioOf(comparison, threadwright, noPool))];
}

function ratioCell(ratio: number | undefined): string {
  return ratio === undefined ? '' : `${figure(ratio)}x${ratio < 1 ? ' **behind**' : ''}`;
}

/** One line for each peer on each row: its defaults beside the settings that won its heat. */
function peerTable(rows: RowSummary[]): string {
  const lines = rows.flatMap(({ id, results, comparisons }) => {
    const cell = (result?: Result) => (result?.error ? '**failed**' : figure(result?.median?.[comparisons[0]!.key]));
    const libraries = new Set(results.filter(isPeer).map(({ library }) => library));
    return [...libraries].map((name) => {
      const own = results.filter(({ library }) => library === name);
      const tuned = own.find(({ settings, median }) => settings && median);
      return [`\`${id}\``, name, cell(own.find(({ settings }) => !settings)), cell(tuned), tuned?.settings ?? ''];
    });
  });
  return lines.length <= rows.length ? '' : table(['Row', 'Peer', 'Defaults', 'Tuned', 'Settings'], lines);
}

function notes({ id, remark, results }: RowSummary): string[] {
  const failures = results
    .filter(({ error }) => error)
    .map((result) => `**${nameOf(result)} failed**: ${result.error!.split('\n')[0]}`);
  return [...(remark ? [remark] : []), ...failures].map((note) => `- \`${id}\`: ${note}`);
}

function table(header: string[], lines: string[][]): string {
  const widths = header.map((title, column) => Math.max(title.length, ...lines.map((cells) => cells[column]!.length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...lines]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`)
    .join('\n');
}
