// The only place that makes elements. Strings always become text, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Lists are flattened; null, false and "" are skipped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Sets a custom property. The content security policy allows no style attribute. */
export function styled(element, name, value) {
  element.style.setProperty(name, value);
  return element;
}

/** Resolves once every part that `later` put under `root` has arrived. */
export const settled = (root) => Promise.all([...root.querySelectorAll(".pending")].map((part) => part.arrived));

/**
 * Shows `next`, carrying over focus, open sections and typed text between elements with the same `data-key`.
 * Text is dropped if `data-version` differs, because it was typed in answer to something else.
 */
export function swap(container, next) {
  const keyed = (root) => new Map([...root.querySelectorAll("[data-key]")].map((each) => [each.dataset.key, each]));
  const [before, after, focused] = [keyed(container), keyed(next), document.activeElement];
  container.replaceChildren(next);
  for (const [key, old] of before) {
    const element = after.get(key);
    if (old.matches("details") && element) element.open = old.open;
    const isTyped = old.matches("input[type=text]") && old.value !== old.defaultValue;
    if (isTyped && element && element.dataset.version === old.dataset.version) {
      element.value = old.value;
      element.dispatchEvent(new Event("input", { bubbles: true }));
    }
    if (old.contains(focused)) (element?.querySelector("summary") ?? element)?.focus({ preventScroll: true });
  }
}

export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
