// Making a link to a customer's own page.

import { call } from "../api.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/form.js";
import { instant } from "../ui/format.js";
import { showSecret } from "../ui/secret.js";
import { customerRoute } from "./route.js";

/** By their seconds. */
const LIFETIMES = { 3600: "An hour", 86400: "A day", 604800: "A week" };

/** @param {string} id @param {() => unknown} done */
export function makePortalLink(id, done) {
  const page = document.querySelector("h1");
  /** @param {import("../ui/values.js").Values} values */
  async function submit(values) {
    const body = { ttl_seconds: values.number("ttl") };
    const { url, expires_at } = await call("POST", `${customerRoute(id)}/portal`, { body });
    const advice = `It works until ${instant(expires_at)}, and cannot be shown again.`;
    if (page?.isConnected) showSecret(`The portal link of ${id}`, advice, "Link", url);
  }
  const effect =
    "Whoever has the link sees this customer's package, usage, credit and statements, and can change nothing.";
  const fields = [h("p", {}, effect), field("Works for", "ttl", { choices: Object.entries(LIFETIMES) })];
  ask({ title: `Portal link for ${id}`, fields, verb: "Make the link", submit, done });
}
