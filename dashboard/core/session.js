// Who is signed in. The token is kept in the browser's storage, and never in an address.

const KEY = "excise-token";

export const session = {
  token: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  caller: null,
  workspace: null,
};

export const mayEdit = () => session.caller.role !== "VIEWER";

/** Null signs out. Unless it is to `last`, the token goes when the tab closes. */
export function setToken(token, { last = false } = {}) {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
  if (token) (last ? localStorage : sessionStorage).setItem(KEY, token);
  Object.assign(session, { token, caller: null });
}

/** Trades the one-time code of the printed link for a token. Returns why that failed, if it did. */
export async function redeemCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (!code) return null;
  history.replaceState(null, "", location.pathname);
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("session", { method: "POST", headers, body: JSON.stringify({ code }) });
  if (!response.ok) return "That link works once, and it has been used or has expired. Paste a token instead.";
  setToken((await response.json()).token);
  return null;
}
