import { parseOptions, usage } from './options.js';
import { createService } from './service.js';

/** Runs the service until SIGTERM or SIGINT. */
export async function serve(args: string[]): Promise<void> {
  if (args.includes('--help') || args.includes('-h')) return console.log(usage);
  const service = createService(parseOptions(args));
  // The listeners stay, since Ctrl-C under npm arrives twice. Every step of the stop has a deadline.
  const signalled = new Promise((resolve) => process.on('SIGTERM', resolve).on('SIGINT', resolve));
  try {
    console.log(`Listening on ${await service.listen()}`);
  } catch (error) {
    await service.stop();
    throw error;
  }

  console.log(`Stopping on ${await signalled}`);
  const unanswered = await service.stop();
  console.log(unanswered === 0 ? 'Stopped, with every request answered' : `Stopped, with ${unanswered} unanswered`);
  if (unanswered > 0) process.exitCode = 1;
}
