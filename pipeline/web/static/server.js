// Requests to the server.

export const address = (path, query = {}) => `page/${path}?${new URLSearchParams(query)}`;

/** A failure has the server's message and `status`, which is 0 if there was no answer. */
export async function ask(method, path, { query, json, body } = {}) {
  const content = json ? { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(address(path, query), { method, ...content }).catch(() => null);
  if (response?.ok) return response.json();
  const detail = response
    ? (await response.json().catch(() => ({}))).detail ?? "The server failed. Its terminal says why."
    : "The server does not answer. Is dgcc serve still running?";
  throw Object.assign(new Error(detail), { status: response?.status ?? 0 });
}
