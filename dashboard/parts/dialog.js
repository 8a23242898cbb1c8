import { fill, h } from "../core/dom.js";
import { redraw } from "../core/route.js";
import { button, field, iconButton, notice, row } from "./basics.js";

export function dialog(title, ...body) {
  const close = () => box.close();
  const head = h("div", { class: "card-head" }, h("h2", {}, title), iconButton("close", "Close", close));
  const box = h("dialog", { class: "card", "aria-label": title, onclose: () => box.remove() }, head, body);
  addEventListener("hashchange", close, { once: true });
  document.body.append(box);
  box.showModal();
  return box;
}

/** A form that runs `action` at most once at a time, and shows its refusal in place. */
export function actionForm(action, ...controls) {
  const problem = h("div", { role: "alert" });
  let running = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (running) return;
    running = true;
    form.classList.add("running");
    fill(problem);
    await action(new FormData(form)).catch((error) => fill(problem, notice("bad", error.message)));
    form.classList.remove("running");
    running = false;
  }

  const form = h("form", { class: "stack", onsubmit }, controls, problem);
  return form;
}

export const submitButton = (label, style = "primary") => h("button", { class: `button ${style}` }, label);

export const textInput = (name, attributes = {}) =>
  h("input", { type: "text", name, autocomplete: "off", spellcheck: "false", "data-key": name, ...attributes });

/** A button that asks first. `inputs` maps names to labels; `action` gets their values, and may return text to show. */
export function askingButton(label, question, action, inputs = { reason: "Reason (optional)" }) {
  function ask() {
    async function run(form) {
      const result = await action(Object.fromEntries([...form].map(([name, value]) => [name, value || null])));
      box.close();
      if (typeof result === "string") dialog(label, h("p", {}, result));
      redraw();
    }
    const fields = Object.entries(inputs).map(([name, text]) => field(text, textInput(name)));
    const box = dialog(label, actionForm(run, h("p", {}, question), fields, row(submitButton(label))));
    box.querySelector("input")?.focus();
  }
  return button(label, ask);
}
