import { requestJson } from './requests.js';

/** Calls go to the page's own address, with whatever query it was opened with, such as a token. */
export function call<Result>(method: 'GET' | 'POST', name: string, parameters: string[][]): Promise<Result> {
  const url = new URL(location.href);
  for (const [key, value] of [['call', name], ...parameters]) url.searchParams.append(key!, value!);
  return requestJson(method, url);
}
