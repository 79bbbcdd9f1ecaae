/** Requests to the inspector that served this page. */

const token = new URLSearchParams(location.search).get("token");

export type Query = Record<string, number | string | undefined>;

export function apiUrl(path: string, query: Query = {}): string {
  const parameters = new URLSearchParams(token === null ? {} : { token });
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) parameters.set(name, String(value));
  }
  return `api/v1/${path}?${parameters}`;
}

/** Rejects with the server's own sentence. */
async function ask<T>(url: string, init?: RequestInit): Promise<T> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("the inspector cannot be reached");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function get<T>(path: string, query?: Query): Promise<T> {
  return ask(apiUrl(path, query));
}

/** The server's sentence if it refuses a stream, which an `EventSource` does not pass on. */
export async function streamRefusal(): Promise<string | undefined> {
  const response = await fetch(apiUrl("stream")).catch(() => null);
  if (response?.ok === false) return (await response.json().catch(() => ({}))).error;
  await response?.body?.cancel();
}

export function post<T>(path: string, body: object): Promise<T> {
  return ask(apiUrl(path), { method: "POST", body: JSON.stringify(body) });
}
