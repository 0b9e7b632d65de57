import { parseArgs } from 'node:util';
import { type Contender, type Group, isPeer, nameOf, type Row } from './row.js';

export const usage = `Usage: pnpm bench [options]

  -g, --group IDS         Only these groups, separated by commas
  -r, --row IDS           Only these rows; "queue-*" matches by prefix
  -c, --contender NAME    Only this library, or one entry as the report names it; may be repeated
  -d, --duration MS       How long each round measures for, after its warm-up (default 400)
  -n, --rounds N          How many rounds the median is taken over (default 3; more for cold starts)
  -q, --quick             For tuning: a third of the rounds, beside only the peer that usually wins
      --node-flag=FLAG    A flag for each measured process, such as --cpu-prof; may be repeated
      --json              Print every figure of every round as JSON, not Markdown
      --list              List the groups and rows
  -h, --help              Show this text`;

const ROUNDS = 3;

export interface Options {
  /** Holds only the rows and contenders that were asked for. */
  readonly groups: (Group & { readonly rounds: number })[];
  readonly durationMs: number;
  readonly nodeFlags: string[];
  readonly json: boolean;
  readonly list: boolean;
  readonly help: boolean;
}

export function parseOptions(args: string[], all: readonly Group[]): Options {
  const { values } = parseArgs({
    // pnpm passes on the separator that npm needs.
    args: args.filter((arg) => arg !== '--'),
    options: {
      group: { type: 'string', short: 'g', multiple: true, default: [] },
      row: { type: 'string', short: 'r', multiple: true, default: [] },
      contender: { type: 'string', short: 'c', multiple: true, default: [] },
      duration: { type: 'string', short: 'd', default: '400' },
      rounds: { type: 'string', short: 'n' },
      quick: { type: 'boolean', short: 'q', default: false },
      'node-flag': { type: 'string', multiple: true, default: [] },
      json: { type: 'boolean', default: false },
      list: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h', default: false },
    },
  });
  const groups = select('group', values.group, all, ({ id }) => [id]);
  const rows = select(
    'row',
    values.row,
    groups.flatMap((group) => group.rows),
    ({ id }) => [id],
  );
  const contenders = select(
    'contender',
    values.contender,
    rows.flatMap((row) => row.contenders),
    (contender) => [contender.library, nameOf(contender)],
  );
  const runs = (row: Row, contender: Contender) =>
    contenders.includes(contender) &&
    !(values.quick && row.usualBest && isPeer(contender) && nameOf(contender) !== row.usualBest);
  const roundsOf = ({ rounds = ROUNDS }: Group) => {
    if (values.rounds !== undefined) return positiveInteger('rounds', values.rounds);
    return values.quick ? Math.ceil(rounds / 3) : rounds;
  };
  const narrow = (group: Group) => ({
    ...group,
    rounds: roundsOf(group),
    rows: group.rows
      .filter((row) => rows.includes(row))
      .map((row) => ({ ...row, contenders: row.contenders.filter((contender) => runs(row, contender)) }))
      .filter((row) => row.contenders.length > 0),
  });
  return {
    groups: groups.map(narrow).filter((group) => group.rows.length > 0),
    durationMs: positiveInteger('duration', values.duration),
    nodeFlags: values['node-flag'],
    json: values.json,
    list: values.list,
    help: values.help,
  };
}

function select<Item>(
  kind: string,
  lists: string[],
  items: readonly Item[],
  namesOf: (item: Item) => string[],
): readonly Item[] {
  if (lists.length === 0) return items;
  // A comma inside brackets belongs to a contender's settings.
  return lists
    .flatMap((list) => list.split(/,(?![^(]*\))/))
    .flatMap((pattern) => {
      const matches = (name: string) =>
        pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
      const found = items.filter((item) => namesOf(item).some(matches));
      if (found.length > 0) return found;
      const known = new Set(items.map((item) => namesOf(item)[0]));
      throw new Error(`No ${kind} matches "${pattern}". Choose from: ${[...known].join(', ')}`);
    });
}

function positiveInteger(option: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${option} must be a whole number above 0, not "${text}"`);
  return Number(text);
}
