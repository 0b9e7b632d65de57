import type { SetupStep } from '../transport/protocol.js';
import { locateUncopyable } from '../uncopyable.js';
import { type PackedValue, pack, packThrown, unpack } from '../values/index.js';
import type { Link } from './link.js';
import type { Run } from './run.js';
import type { Runs } from './runs.js';
import { sendThrown } from './send-thrown.js';
import type { TaskTable } from './task-table.js';
import type { ThreadPlugins } from './thread-plugins.js';

export interface SetupStepsParts {
  readonly link: Link;
  readonly runs: Runs;
  readonly table: TaskTable;
  readonly plugins: ThreadPlugins;
  /** Runs a plugin's set-up. */
  asPlugin(install: () => Promise<void>): Promise<void>;
}

/** What a thread does between tasks: broadcasts, and installing and removing plugins' modules. */
export class SetupSteps {
  readonly waiting: SetupStep[] = [];
  private readonly parts: SetupStepsParts;
  private broadcast: Run | undefined = undefined;
  private stopReason: Error | undefined = undefined;

  constructor(parts: SetupStepsParts) {
    this.parts = parts;
  }

  /** Interrupts the broadcast that is running, and fails those that are still to begin. */
  stop(reason: Error): void {
    this.stopReason = reason;
    this.broadcast?.interrupt(reason);
  }

  /** Rejects only if the step is required. */
  async run(step: SetupStep): Promise<void> {
    const { link, plugins, asPlugin } = this.parts;
    const done = (succeeded: boolean, value: PackedValue): void =>
      link.send({ type: 'stepDone', id: step.id, succeeded, value }, value.transfer);
    try {
      let result: unknown;
      if (step.kind === 'install') await asPlugin(() => plugins.install(step.id, step.module, unpack(step.options)));
      else if (step.kind === 'uninstall') await plugins.uninstall(step.installId);
      else result = await this.runBroadcast(step);
      try {
        done(true, pack(step.required ? undefined : result));
      } catch (error) {
        throw locateUncopyable(error, 'result', step.kind === 'broadcast' ? step.name : step.kind);
      }
    } catch (error) {
      if (step.required) throw error;
      sendThrown(error, (sendable) => done(false, packThrown(sendable)));
    }
  }

  private async runBroadcast({ name, input, required }: SetupStep & { kind: 'broadcast' }): Promise<unknown> {
    const { link, runs, table } = this.parts;
    const run = runs.broadcastRun(name);
    // A replay that gave way would look like a failure to start.
    if (!required) {
      link.poll();
      if (this.stopReason !== undefined) throw this.stopReason;
      this.broadcast = run;
    }
    try {
      return await table.byName(name).run(unpack(input), run);
    } finally {
      run.state = 'ended';
      this.broadcast = undefined;
    }
  }
}
