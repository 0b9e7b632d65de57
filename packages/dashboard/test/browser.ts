import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));

const chromiumPath =
  process.env.CHROMIUM_PATH ?? ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find(existsSync);

const MISSING = 'The tests of the live page need Chromium: put it on PATH, or set CHROMIUM_PATH';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

let browser = null;

/** A suite whose tests share one Chromium. Without one it is skipped, but never in CI. */
export function describeInChromium(title, tests) {
  const skip = chromiumPath === undefined && !process.env.CI;
  if (skip) console.warn(MISSING);
  describe.skipIf(skip)(title, () => {
    beforeAll(async () => {
      if (chromiumPath === undefined) throw new Error(MISSING);
      browser = await chromium.launch({ executablePath: chromiumPath, args: FLAGS });
    });
    afterAll(() => browser?.close());
    tests();
  });
}

/** Waits for text, and presses buttons, in a page or a frame. */
export const viewerOf = (scope) => ({
  see: (selector, hasText) => scope.locator(selector, { hasText }).first().waitFor(),
  press: (name) => scope.getByRole('button', { name, exact: true }).first().click(),
});

/** `problems` gathers script errors, breaches of the Content-Security-Policy, and requests to other origins. */
export async function open(url, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(50_000);
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const problems = [];
  page.on('pageerror', (error) => problems.push(error));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(url).origin) || problems.push(request.url()));
  await page.goto(url);
  return { page, problems, ...viewerOf(page) };
}

/** Checks WCAG's levels A and AA, contrast included, in both themes. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(() =>
      window.axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'], iframes: false, preload: false }),
    );
    expect(violations.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`))).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain('color-contrast');
  }
}
