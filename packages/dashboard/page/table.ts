import { type Child, element, withData } from './dom.js';

export type Column<Row> = readonly [heading: string, className: string, cell: (row: Row) => Child | Child[]];

/** Takes the place of what a panel would show, and says why there is none. */
export const whyEmpty = (reason: string): HTMLElement => element('p', 'quiet', reason);

export function table<Row>(columns: Column<Row>[], rows: readonly Row[], keyOf: (row: Row) => string): HTMLElement {
  const head = element('tr', '', ...columns.map(([heading, className]) => element('th', className, heading)));
  const body = rows.map((row) => {
    const cells = columns.map(([, className, cell]) => element('td', className, ...[cell(row)].flat()));
    return withData(element('tr', '', ...cells), { key: keyOf(row) });
  });
  return element('table', '', element('thead', '', head), element('tbody', '', ...body));
}
