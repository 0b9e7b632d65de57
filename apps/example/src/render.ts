// Markdown text in, HTML text out.
import { readFileSync } from 'node:fs';
import hljs from 'highlight.js';
import MarkdownIt from 'markdown-it';

const markdownIt = new MarkdownIt({
  // The Markdown is anyone's, so its tags are shown and never obeyed.
  html: false,
  linkify: true,
  // An empty answer leaves the block to markdown-it, which escapes it.
  highlight: (code, language) => (hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : ''),
});

const style = `
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }
img { max-width: 100%; }
pre { padding: 1rem; overflow: auto; background: #f6f8fa; }
table { border-collapse: collapse; }
th, td { padding: 0.3rem 0.8rem; border: 1px solid #d1d9e0; }
${readFileSync(new URL(import.meta.resolve('highlight.js/styles/github.min.css')), 'utf8')}`;

/** Renders a fragment of HTML. */
export function render(markdown: string): string {
  return markdownIt.render(markdown);
}

/** As `render`. `onBlock` is called before each fenced block is highlighted, which is where the time goes. */
export function renderByBlock(markdown: string, onBlock: (done: number, total: number) => void): string {
  const env = {};
  const tokens = markdownIt.parse(markdown, env);
  const total = tokens.filter(({ type }) => type === 'fence').length;
  let done = 0;
  const { options, renderer } = markdownIt;
  const highlight: typeof options.highlight = (...block) => {
    onBlock(done++, total);
    return options.highlight!(...block);
  };
  return renderer.render(tokens, { ...options, highlight }, env);
}

/** Renders a whole page, with its styles inside. */
export function renderPage({ title, markdown }: { title: string; markdown: string }): string {
  return `<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${markdownIt.utils.escapeHtml(title)}</title>
<style>${style}</style>
${render(markdown)}`;
}

/** Counts the words of the prose, leaving out code and markup. */
export function countWords(markdown: string): number {
  const blocks = markdownIt.parse(markdown, {}).map(({ children }) => (children ?? []).map(proseOf).join(''));
  return blocks.join(' ').match(/\S+/g)?.length ?? 0;
}

function proseOf({ type, content }: { type: string; content: string }): string {
  if (type === 'text') return content;
  return type.endsWith('break') ? ' ' : '';
}
