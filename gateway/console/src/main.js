// Shows the page that the address names, or asks for a token.

import { READS_EXACTLY, events, session } from "./api.js";
import { may } from "./permissions.js";
import { locate, navigation } from "./sections.js";
import { askForToken, signInPage } from "./sign-in.js";
import { h } from "./ui/dom.js";
import { clearNotices } from "./ui/notice.js";

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {string} [refusal] Why the last token stopped working. */
function render(refusal) {
  const place = session.caller && locate(location.hash);
  part("nav").hidden = part("#sign-out").hidden = !place;
  part("nav").replaceChildren(...(place ? navigation(place.section) : []));
  part("#principal").textContent = part("#principal").title = session.principal;
  part("#access").textContent = place && !may("use") ? "Read-only" : "";
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  part("main").replaceChildren(...(place ? place.page() : signInPage(startAfresh, refusal)));
  const title = document.querySelector("h1");
  document.title = title ? `${title.textContent} · Snug` : "Snug";
  (place ? title : part("main input"))?.focus();
}

/** Nothing that was said to one user stays for the next. @param {string} [refusal] */
function startAfresh(refusal) {
  part("#banner").replaceChildren();
  clearNotices();
  render(refusal);
}

/** @param {string} [refusal] */
function signOut(refusal) {
  session.end();
  startAfresh(refusal);
}

/** A form that is open keeps what was typed. @param {import("./api.js").ApiError} error */
function onUnauthorized({ message }) {
  if (document.querySelector("dialog")) askForToken(message, startAfresh);
  else signOut(message);
}

let bannerTimer = 0;

/** @param {import("./api.js").ApiError} error */
function showRateLimit(error) {
  const lead = h("strong", {}, "The console has met your platform limit.");
  part("#banner").replaceChildren(h("p", {}, lead, " ", error.message));
  clearTimeout(bannerTimer);
  bannerTimer = setTimeout(() => part("#banner").replaceChildren(), Math.max(error.wait, 5000));
}

const theme = /** @type {HTMLSelectElement} */ (part("#theme"));
const applyTheme = () => (document.documentElement.style.colorScheme = theme.value);
theme.value = localStorage.getItem("snug.theme") ?? theme.value;
theme.addEventListener("change", () => localStorage.setItem("snug.theme", applyTheme()));
applyTheme();

events.rateLimited = showRateLimit;
events.unauthorized = onUnauthorized;
part("#sign-out").addEventListener("click", () => signOut());
if (READS_EXACTLY) {
  addEventListener("hashchange", () => render());
  render();
} else {
  part("main").replaceChildren(
    h("p", {}, "This browser would round long amounts. The console needs one of 2025 or later."),
  );
}
