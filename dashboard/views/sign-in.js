import { graphql } from "../core/api.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/route.js";
import { setToken } from "../core/session.js";
import { code, field, muted, notice } from "../parts/basics.js";
import { actionForm, submitButton } from "../parts/dialog.js";

async function enter(form) {
  const token = form.get("token").trim();
  if (!/^[!-~]+$/.test(token)) throw new Error("A token has no spaces or accents. Paste it again.");
  await graphql("{ caller { name } }", {}, token).catch((error) => {
    // The token is good but not for this workspace, which the next page explains.
    if (error.code !== "FORBIDDEN") throw error;
  });
  setToken(token, { last: form.has("last") });
  redraw();
}

export const signIn = (problem) =>
  h(
    "section",
    { class: "card sign-in stack" },
    h("h1", {}, "Sign in"),
    problem && notice("warn", problem),
    muted(
      "Open the link that ",
      code("excise serve"),
      " printed, or paste a token. ",
      code("excise token"),
      " prints the admin's.",
    ),
    actionForm(
      enter,
      field("Token", h("input", { type: "password", name: "token", required: true, autocomplete: "off" })),
      h("label", { class: "check" }, h("input", { type: "checkbox", name: "last" }), "Stay signed in on this device"),
      submitButton("Sign in"),
    ),
  );
