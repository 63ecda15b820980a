// Requests. Addresses are relative, so that each carries the key in the page's own.

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const query = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The review command does not answer.");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Refused(error ?? `The server answered ${response.status}.`, response.status);
}

export const get = (path, fields = {}) => ask(`${path}?${query(fields)}`);

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return ask(path, { method: "POST", headers, body: JSON.stringify(body) });
}

export const randomWord = () => `n${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

export const link = (view, fields) => `#${view}?${query(fields)}`;
