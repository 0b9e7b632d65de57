import type { Order, Outcome } from './isolate.js';
import { byMerit, type Contender, type Figures, isPeer, type Metric, nameOf, type Row, type Trial } from './row.js';

export interface Result {
  readonly library: string;
  readonly settings?: string;
  readonly heat?: Figures;
  readonly rounds: Figures[];
  /** Missing if the contender failed, or lost to other settings. */
  median?: Figures;
  error?: string;
}

export interface Rules {
  readonly trial: Trial;
  run(order: Order): Promise<Outcome>;
}

/** A heat only has to tell settings apart, so it is shorter than a round. */
const HEAT_SHARE = 0.4;
/** More than one, since the order of a short heat is noisy. The first round decides between them. */
const FINALISTS = 2;

/** Compares the contenders of each row: a heat picks the peers' settings, then the finalists take turns. */
export class Contest {
  readonly #rules: Rules;
  readonly #heats = new Map<string, Outcome>();

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  async run(row: Row, rounds: number, everyPeer = false): Promise<Result[]> {
    const peers = row.contenders.filter(isPeer);
    const fields = everyPeer ? tunedByLibrary(peers) : [peers];
    const places = everyPeer ? 1 : FINALISTS;
    const contested = fields.filter((field) => field.length > places);

    const results = new Map<Contender, Result>();
    for (const contender of row.contenders) {
      const { library, settings } = contender;
      const heat = contested.flat().includes(contender) ? await this.#heat(row, contender) : {};
      results.set(contender, { library, settings, rounds: [], ...heat });
    }
    const all = [...results.values()];
    const resultsOf = (field: Contender[]) => field.map((contender) => results.get(contender)!);
    let finalists = all;
    const keepBest = (count: number, figuresOf: (result: Result) => Figures) => {
      const standing = finalists.filter(({ error }) => error === undefined);
      const rivals = contested.map((field) => resultsOf(field).filter((result) => standing.includes(result)));
      const best = rivals.flatMap((field) => leaders(field, row.metrics, count, figuresOf));
      finalists = standing.filter((result) => !result.heat || best.includes(result));
    };

    keepBest(places, ({ heat }) => heat!);
    // Rounds are interleaved, so that a slow spell of the machine falls on everyone.
    for (let round = 0; round < rounds; round++) {
      for (const result of finalists) await this.#round(row, result);
      keepBest(1, ({ rounds }) => rounds[0]!);
    }
    for (const result of finalists) result.median = medianOf(result.rounds);
    return all;
  }

  async #heat(row: Row, contender: Contender): Promise<Pick<Result, 'heat' | 'error'>> {
    const key = `${row.heat ?? row.id} ${nameOf(contender)}`;
    const trial = { ...this.#rules.trial, durationMs: this.#rules.trial.durationMs * HEAT_SHARE, isHeat: true };
    const outcome =
      this.#heats.get(key) ?? (await this.#rules.run({ row: row.id, contender: nameOf(contender), trial }));
    this.#heats.set(key, outcome);
    return 'error' in outcome ? outcome : { heat: outcome.figures };
  }

  async #round(row: Row, result: Result): Promise<void> {
    const outcome = await this.#rules.run({ row: row.id, contender: nameOf(result), trial: this.#rules.trial });
    if ('error' in outcome) result.error = outcome.error;
    else result.rounds.push(outcome.figures);
  }
}

/** The best `count` by each metric. */
function leaders(
  field: Result[],
  metrics: readonly Metric[],
  count: number,
  figuresOf: (result: Result) => Figures,
): Result[] {
  return metrics.flatMap((metric) =>
    field.toSorted((a, b) => byMerit(metric)(figuresOf(a)[metric.key]!, figuresOf(b)[metric.key]!)).slice(0, count),
  );
}

function tunedByLibrary(peers: Contender[]): Contender[][] {
  const libraries = new Set(peers.map(({ library }) => library));
  return [...libraries].map((name) => peers.filter(({ library, settings }) => library === name && settings));
}

function medianOf(rounds: Figures[]): Figures {
  const middle = (rounds.length - 1) / 2;
  return Object.fromEntries(
    Object.keys(rounds[0]!).map((key) => {
      const values = rounds.map((figures) => figures[key]!).sort((a, b) => a - b);
      return [key, (values[Math.floor(middle)]! + values[Math.ceil(middle)]!) / 2];
    }),
  );
}
