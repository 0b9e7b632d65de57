import { parseOptions, usage } from './options.js';
import { createService } from './service.js';

const PARENT_CHECK_MS = 100;

/** Resolves to the reason for stopping. */
function stopRequested(shell: number): Promise<string> {
  return new Promise((resolve) => {
    // The listeners stay, since Ctrl-C under npm arrives twice. Every step of the stop has a deadline.
    process.on('SIGTERM', resolve).on('SIGINT', resolve);
    if (process.env.npm_lifecycle_event !== 'start') return;
    // npm passes a signal only to the script's shell, which dies of it and would leave this process listening.
    setInterval(() => process.ppid !== shell && resolve('the end of npm'), PARENT_CHECK_MS).unref();
  });
}

/** Runs the service until it is asked to stop. */
export async function serve(args: string[], parentPid: number): Promise<void> {
  if (args.includes('--help') || args.includes('-h')) return console.log(usage);
  const service = createService(parseOptions(args));
  const stopping = stopRequested(parentPid);
  try {
    console.log(`Listening on ${await service.listen()}`);
  } catch (error) {
    await service.stop();
    throw error;
  }

  console.log(`Stopping on ${await stopping}`);
  const unanswered = await service.stop();
  console.log(unanswered === 0 ? 'Stopped, with every request answered' : `Stopped, with ${unanswered} unanswered`);
  if (unanswered > 0) process.exitCode = 1;
}
