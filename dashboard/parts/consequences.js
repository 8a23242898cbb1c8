import { h } from "../core/dom.js";
import { day, kindOf, number, words } from "../core/format.js";
import { badge, bullets, columns, facts, muted, stack } from "./basics.js";

export const USAGE = "status days lastUsedAt totalUses recentUses activeUsers";
export const CONSEQUENCES = `consequences {
  ratings { dimension rating evidence }
  targets { name kind subkind role stage owners createdAt modifiedAt usage { ${USAGE} } }
  owners { name } recentUsers { name } omitted
}`;

const MOST_TARGETS = 3;

export const usageFacts = (usage) =>
  usage.status === "NO_DATA" && !usage.lastUsedAt
    ? { Usage: "No data" }
    : {
        "Last used": usage.lastUsedAt ? day(usage.lastUsedAt) : "Never",
        Uses: `${number(usage.recentUses)} in ${usage.days} days, ${number(usage.totalUses)} in all`,
        "Active users": number(usage.activeUsers),
      };

const names = (people) => people.map(({ name }) => name).join(", ");

const targetFacts = (target) =>
  facts({
    [words(kindOf(target))]: h("strong", {}, target.name),
    Role: target.role ?? "Unknown",
    Stage: words(target.stage ?? "unknown"),
    "Known since": day(target.createdAt),
    Modified: day(target.modifiedAt),
    ...usageFacts(target.usage),
  });

export function consequencesOf({ ratings, targets, owners, recentUsers, omitted }) {
  const rating = ({ dimension, rating, evidence }) =>
    h("li", {}, h("strong", {}, words(dimension)), badge(rating), muted(evidence.slice(0, 2).join(" ")));
  return columns(
    "wide-first",
    h("ul", { class: "ratings" }, ratings.map(rating)),
    stack(
      targets.slice(0, MOST_TARGETS).map(targetFacts),
      targets.length > MOST_TARGETS && muted(`and ${number(targets.length - MOST_TARGETS)} more`),
      facts({ "Owners to tell": names(owners), "Recent users": names(recentUsers) }),
      bullets(omitted),
    ),
  );
}
