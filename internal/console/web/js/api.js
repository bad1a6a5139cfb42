// Talks to the console's server.

/** The server's "no", or the news that it could not be asked. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }
}

/** @type {Problem} */
export const unreachable = {
  reason: "Unreachable",
  message: "The console cannot be reached. Check that kubectl parley console is still running.",
};

/** Moves the run's token out of the address bar, to where other tabs of this page find it too. */
export function takeToken() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
}

const token = () => localStorage.getItem("token") ?? "";

/**
 * @template T
 * @param {"GET" | "POST" | "PATCH" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`/api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${token()}` },
      body: body && JSON.stringify(body),
    });
    answer = await response.json();
  } catch {
    throw new Refusal(unreachable);
  }
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/**
 * Opens a WebSocket. It can carry no header of ours, so the token goes as a subprotocol.
 * @param {string} path
 */
export function connect(path) {
  return new WebSocket(`ws://${location.host}/api/${path}`, ["parley", `bearer.${token()}`]);
}

/** @param {string} name */
export const sessionPath = (name) => `sessions/${encodeURIComponent(name)}`;

/**
 * @param {unknown} error
 * @returns {Problem}
 */
export function problemOf(error) {
  if (error instanceof Refusal) return error;
  throw error;
}
