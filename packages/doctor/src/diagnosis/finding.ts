import { indent, quote } from '../text.js';

export type FindingCode =
  | 'saturated-handoff'
  | 'many-refusals'
  | 'growing-backlog'
  | 'useless-maximum'
  | 'tiny-tasks'
  | 'thread-churn'
  | 'crash-loop'
  | 'ignored-interrupts'
  | 'unobserved-failures'
  | 'failing-tasks'
  | 'stalled'
  | 'held-key'
  | 'stuck-shutdown'
  | 'unclosed-pools';

export interface Finding {
  readonly code: FindingCode;
  /** `'critical'` if work is being lost or is not getting done. */
  readonly severity: 'warning' | 'critical';
  readonly poolName: string;
  readonly summary: string;
  /** What was measured. It may span lines. */
  readonly evidence: string;
  readonly remedy: string;
}

/** What a check of one pool returns. */
export type Verdict = Omit<Finding, 'poolName'> | undefined;

export function criticalFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'));
}

function formatFinding({ code, severity, poolName, summary, evidence, remedy }: Finding): string {
  const heading = `[${severity}] ${code} in pool ${quote(poolName)}: ${summary}`;
  return `${heading}\n${indent(`Evidence: ${evidence}\nRemedy: ${remedy}`, 2)}`;
}

export function formatFindings(findings: readonly Finding[]): string {
  return findings.length === 0 ? 'No findings.' : findings.map(formatFinding).join('\n\n');
}
