import { readFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { library } from '../../tsup.base.js';

/** What the page has inside it. Their licences ask to travel with every copy. */
const BUNDLED = ['uplot', '@fontsource-variable/inter'];

const { outputFiles } = buildSync({
  entryPoints: ['page/main.ts'],
  outdir: 'dist',
  write: false,
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  loader: { '.woff2': 'dataurl' },
});
const built = (extension: string) => outputFiles.find(({ path }) => path.endsWith(extension))!.text;
const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);

const page = {
  html: `${readFileSync('page/index.html', 'utf8')}<!--\n${licences.join('\n')}-->\n`,
  script: built('.js'),
  style: built('.css'),
};

export default { ...library, define: { PAGE: JSON.stringify(page) } };
