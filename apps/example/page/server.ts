import { byId } from './dom.js';

/** Makes an event listener that shows its failure on the page. */
export function action<Kind extends Event>(act: (event: Kind) => Promise<unknown>): (event: Kind) => void {
  return (event) => {
    event.preventDefault();
    const problem = byId('problem');
    problem.hidden = true;
    act(event).catch((error: Error) => {
      problem.textContent = error.message;
      problem.hidden = false;
    });
  };
}

/** Throws the server's own message if it refuses. */
export async function call(method: string, path: string, body?: object): Promise<Response> {
  const json = body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(path, { method, ...json });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}
