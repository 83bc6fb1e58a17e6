// The portal: one customer's own page, opened by a link whose secret follows the `#`.

import { READS_EXACTLY, events, useToken } from "../api.js";
import { h, heading } from "../ui/dom.js";
import { clearNotices } from "../ui/notice.js";
import { accountPage, statementPage } from "./pages.js";

const STORED = "snug.portal";
const ASK_AGAIN = "Ask for a new link where you got this one.";

/** @param {Node[]} parts */
function show(parts) {
  clearNotices();
  document.querySelector("main")?.replaceChildren(...parts);
  const title = document.querySelector("h1");
  document.title = title?.textContent ?? "";
  title?.focus();
}

/** @param {string} title @param {string} advice */
const refuse = (title, advice) => show([h("section", { class: "card sign-in" }, heading(title), h("p", {}, advice))]);

/** It leaves the address, which a browser prints on paper and keeps in its history. The tab keeps it for a reload. */
function takeSecret() {
  const given = location.hash.slice(1);
  if (given && !given.startsWith("/")) {
    sessionStorage.setItem(STORED, given);
    history.replaceState(null, "", "#/");
  }
  return sessionStorage.getItem(STORED) ?? "";
}

function render() {
  const secret = takeSecret();
  if (!READS_EXACTLY)
    return refuse("This browser is too old", "It would round long amounts. Use one of 2025 or later.");
  if (!/^snug_\w+$/.test(secret))
    return refuse("This link is incomplete", `Open the whole link, as you were sent it. ${ASK_AGAIN}`);
  useToken(secret);
  const [, id] = location.hash.match(/^#\/statements\/([^?]+)/) ?? [];
  show(id ? statementPage(id) : accountPage());
}

events.unauthorized = () => refuse("This link no longer works", `It has expired, or has been withdrawn. ${ASK_AGAIN}`);
addEventListener("hashchange", render);
render();
