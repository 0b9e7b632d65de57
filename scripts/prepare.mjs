// npm runs this when it installs the repository from Git, where nothing has been built yet.
import { execSync } from 'node:child_process';

// pnpm runs it too, after each install of the workspace, including the one below.
if (!/pnpm[^\\/]*$/.test(process.env.npm_execpath ?? '')) {
  // These describe the install that is under way. pnpm would take them as orders for its own.
  const settings = /^npm_config_(force|global|prefix|location|omit|dry_run)$/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !settings.test(name)));
  // `npm pack` keeps stdout for its own report.
  const options = { env, stdio: ['ignore', 2, 2] };
  execSync('npm run --silent setup:install', options);
  execSync('npm run --silent pnpm -- run build:package', options);
}
