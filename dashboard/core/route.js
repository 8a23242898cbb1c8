// All that a view shows is in the address, as #/view?name=value, so every view has a link.

import { session } from "./session.js";

export function route() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "overview", params: new URLSearchParams(query) };
}

/** A list becomes a repeated parameter; null, false and "" take one out. */
function address(view, params, changes) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value].flat()) if (each) params.append(name, each);
  }
  return `#/${view}?${params}`;
}

export const link = (view, values = {}) =>
  address(view, new URLSearchParams(), { workspace: session.workspace, ...values });

export function go(view, values) {
  location.hash = link(view, values);
}

/** Changes parameters of the present view. `silently` neither redraws nor adds to the browser's history. */
export function amend(changes, { silently = false } = {}) {
  const { view, params } = route();
  if (silently) history.replaceState(null, "", address(view, params, changes));
  else location.hash = address(view, params, changes);
}

export const redraw = () => dispatchEvent(new Event("redraw"));
