import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));

export const chromiumPath =
  process.env.CHROMIUM_PATH ?? ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find(existsSync);

export const MISSING = 'The tests of the live page need Chromium: put it on PATH, or set CHROMIUM_PATH';

export function launchBrowser() {
  if (chromiumPath === undefined) throw new Error(MISSING);
  return chromium.launch({
    executablePath: chromiumPath,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
    ],
  });
}
