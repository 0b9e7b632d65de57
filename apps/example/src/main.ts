import { parseArgs } from 'node:util';
import { renderFolder } from './files/render-folder.js';

const usage = `Usage: npm start -- [FOLDER] [options]
       npm start -- --serve [options]

Renders every Markdown file under FOLDER (default: node_modules) to HTML, with syntax highlighting,
and compresses each page with Brotli.

  -o, --out FOLDER    Where the pages go (default: out)
  -t, --threads N     How many threads render (default: one for each CPU)
  --no-compress       Write only the HTML
  --compare           Do the job again with no pool, and say how much the pool gained
  --serve             Run the HTTP service instead (its options: --serve --help)
  -h, --help          Show this text

Exits with 1 if some files failed, and with 2 if it could not start.`;

const serving = process.argv.includes('--serve');
/** Read before the service loads, by when the parent may be gone. */
const parentPid = process.ppid;

async function main(): Promise<void> {
  // Loaded on demand, so that a batch does not wait for the server's libraries.
  if (serving) return (await import('./service/serve.js')).serve(process.argv.slice(2), parentPid);
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: 'string', short: 'o', default: 'out' },
      threads: { type: 'string', short: 't' },
      'no-compress': { type: 'boolean', default: false },
      compare: { type: 'boolean', default: false },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return console.log(usage);
  if (positionals.length > 1) throw new Error(`Expected one folder, but got: ${positionals.join(', ')}`);
  if (values.threads !== undefined && !/^[1-9]\d*$/.test(values.threads)) {
    throw new Error(`--threads must be a whole number above 0, not "${values.threads}"`);
  }
  const threads = values.threads === undefined ? undefined : Number(values.threads);
  const { out, compare } = values;
  const folder = positionals[0] ?? 'node_modules';
  if (!(await renderFolder({ folder, out, threads, compress: !values['no-compress'], compare }))) process.exitCode = 1;
}

// A reader that has seen enough, such as `head`, is no reason to leave the job half done.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

main().catch((error: Error) => {
  console.error(`${error.message}\nFor the options: npm start -- ${serving ? '--serve ' : ''}--help`);
  process.exitCode = 2;
});
