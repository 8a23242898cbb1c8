import { redraw } from "./route.js";
import { session, setToken } from "./session.js";

export const NODE = "id name kind subkind state";
export const PAGE = "totalCount pageInfo { hasNextPage endCursor }";

/** The response's data. Its first error is thrown, with the `code` and details that the API gave. */
export async function graphql(query, variables = {}, token = session.token) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${token}` };
  if (session.workspace) headers["X-Excise-Workspace"] = encodeURIComponent(session.workspace);
  const body = JSON.stringify({ query, variables });
  const response = await fetch("graphql", { method: "POST", headers, body }).catch(() => {
    throw new Error("The service does not answer. Check that `excise serve` is still running.");
  });
  if (response.status === 401) {
    if (token === session.token) {
      setToken(null);
      redraw();
    }
    throw new Error("The service does not accept this token.");
  }
  const { data, errors } = await response.json().catch(() => ({}));
  if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
  if (!data) throw new Error(`The service answered with HTTP ${response.status}.`);
  return data;
}
