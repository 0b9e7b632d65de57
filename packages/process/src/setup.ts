/** What a child is told before it runs the pool's script. It travels as JSON. */
export interface ChildSetup {
  /** How many pools' processes lie above the child. */
  readonly depth: number;
  /** Its `process.argv`, from index 1 on. */
  readonly argv: readonly string[];
  /** The directory to change to, if it was started in another. */
  readonly cwd: string | undefined;
}

/** A variable that holds the owner's pid, from a child's start until it runs the script that it was given. */
export const STARTED_BY = 'THREADWRIGHT_STARTED_BY';
