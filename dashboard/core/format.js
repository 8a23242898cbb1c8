export const EFFECTS = ["BREAKS", "DEGRADES", "MINOR", "DEV_ONLY"];

const UNKNOWN = "unknown";

export const number = (value) => value?.toLocaleString("en", { maximumFractionDigits: 1 }) ?? UNKNOWN;

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

/** SOFT_REMOVED and soft-removed both become "Soft removed". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replace(/[_-]/g, " ");

// A date with no time is the same day everywhere.
export const day = (at) =>
  at
    ? new Date(at).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: at.includes("T") ? undefined : "UTC" })
    : UNKNOWN;

export const moment = (at) => new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const kindOf = (node) => node.subkind ?? node.kind.toLowerCase();

export const namesOf = (nodes) =>
  nodes.length > 3 ? count(nodes.length, "node") : nodes.map(({ name }) => name).join(", ");
