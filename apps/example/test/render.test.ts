import { expect, test } from 'vitest';
import { render, renderPage } from '../dist/render.js';

test('highlights a language that it knows', () => {
  expect(render('```js\nconst a = 1;\n```')).toContain('<span class="hljs-keyword">const</span>');
});

test.each([
  ['a block', '<script>alert(1)</script>'],
  ['a line', 'a <script>alert(1)</script> b'],
  ['a known language', '```text\n<script>\n```'],
  ['an unknown language', '```nonesuch\n<script>\n```'],
  ['a language named like a property', '```constructor\n<script>\n```'],
  ["a fence's name", '```"><script>\nx\n```'],
])('raw HTML stays text in %s', (_, markdown) => {
  expect(render(markdown)).toContain('&lt;script&gt;');
  expect(render(markdown)).not.toContain('<script');
});

test('a link cannot run a script', () => {
  expect(render('[a](javascript:alert(1))')).not.toContain('href');
});

test("a page's title stays text", () => {
  expect(renderPage({ title: '</title><b>', markdown: '' })).toContain('<title>&lt;/title&gt;&lt;b&gt;</title>');
});
