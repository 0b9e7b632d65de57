import { createHash } from 'node:crypto';
import type { Answer } from './http.js';

/** Put in by the build: see `tsup.config.ts`. Text and not files, so that it survives an application's bundler. */
declare const PAGE: { readonly html: string; readonly script: string; readonly style: string };

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The whole page in one answer. It names no other path, so it works wherever it is mounted. */
export function pageDocument(): Answer {
  const { html, script, style } = PAGE;
  const policy =
    `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; connect-src 'self'; ` +
    "img-src data:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";
  return {
    status: 200,
    headers: { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': policy },
    body: html.replace('</head>', () => `<style>${style}</style><script type="module">${script}</script></head>`),
  };
}
