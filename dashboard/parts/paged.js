import { graphql, PAGE } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { number } from "../core/format.js";
import { button, failure, later, muted, table, tableRow } from "./basics.js";

/**
 * A connection, a page at a time. `load(after)` fetches a page, `item` draws one of its nodes, and `none` stands in
 * for an empty list. With `headers` it is a table, and `item` returns the cells.
 */
export function paged({ load, item, none, headers }) {
  return later(async () => {
    const first = await load(null);
    if (!first.nodes.length) return none;
    const list = headers ? table(headers, []) : h("ul", { class: "rows" });
    const rows = list.querySelector("tbody") ?? list;
    const foot = h("div", { class: "foot" });

    function add({ nodes, totalCount, pageInfo }) {
      rows.append(...nodes.map((node) => (headers ? tableRow(item(node)) : h("li", {}, item(node)))));
      const shown = muted(`${number(rows.childElementCount)} of ${number(totalCount)}`);
      fill(foot, pageInfo.hasNextPage && [shown, button("Show more", () => more(pageInfo.endCursor), { key: null })]);
    }

    async function more(after) {
      const last = rows.lastElementChild;
      fill(foot, muted("Loading…"));
      await load(after).then(add, (error) => fill(foot, failure(error)));
      last.nextElementSibling?.querySelector("a, summary, button")?.focus();
    }

    add(first);
    return [list, foot];
  });
}

/** The same, for a root field that takes no other argument. */
export function pagedField(name, fields, options) {
  const query = `query ($after: String) { ${name}(first: 10, after: $after) { ${PAGE} nodes { ${fields} } } }`;
  return paged({ load: async (after) => (await graphql(query, { after }))[name], ...options });
}
