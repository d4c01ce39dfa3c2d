// Calls the server, and words what goes wrong.

/** The server has answered, and will say the same to the same request. */
export class Refusal extends Error {}

/**
 * Returns the answer's body, or throws an error whose message has the fix.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, signal) {
  const request = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal };
  const response = await fetch(path, request).catch((error) => {
    if (signal?.aborted) throw error;
    throw new Error("The Rufous server cannot be reached.\nFix: check that it runs, and try again");
  });
  if (response.status === 401 || response.redirected) {
    throw new Error("You are signed out.\nFix: sign in again in another tab, which keeps what is on this page");
  }
  const answer = await response.json().catch(() => {
    const advice = response.status === 413 ? "ask the operator to let its proxy take larger uploads" : "try again";
    throw new Error(`Something in front of the Rufous server has answered ${response.status}.\nFix: ${advice}`);
  });
  if (response.ok) return answer;
  const fix = answer.consoleFix ?? answer.fix;
  const message = fix ? `${answer.error}\nFix: ${fix}` : answer.error;
  throw response.status >= 500 ? new Error(message) : new Refusal(message);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
